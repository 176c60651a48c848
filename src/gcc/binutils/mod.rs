//! The assembler and the linker as hosts. They are only watched: each writes a file when it exits.

mod assembler;
pub mod fat;
pub mod handoff;
mod object_file;
mod worker;

use std::ffi::c_int;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;
use std::{fs, io};

use self::worker::Worker;
use super::invocation::Invocation;
use super::unit::{DEFAULT_OUTPUT, Unit};
use super::{NOTE, facts, identity, options, second_run};
use crate::measure::cpu::CPU;
use crate::record::{
    Field, FrameId, Key, KeyKind, Origin, PARTIAL_EXTENSION, STEP_EXTENSION, TextId, Writer, fact,
};
use crate::store::selection::Selection;
use crate::store::{self, Exit, Forks, Life};
use crate::sys::image::Image;
use crate::sys::log::warning;
use crate::sys::process::{self, AtExit};
use crate::sys::{clock, files, guard, memory, quick_exit, restart};
use crate::toolchain::names::{self, Tool};
use crate::unit::Place;

#[allow(unsafe_code)]
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

static LIFE: Life =
    Life::new(Exit::Settle(settle), Forks { in_child: worker::note_fork, ..Forks::NOTHING });
static RUN: OnceLock<Run> = OnceLock::new();

/// What must be noted before the tool starts.
struct Run {
    tool: Tool,
    process: u32,
    start: SystemTime,
    invocation: Invocation,
    /// How the output looked. A namesake, or a run that only prints its version, leaves it so.
    output_before: Option<Stamp>,
    /// The name under which a compile may have left word for an assembler.
    input: Option<handoff::Name>,
}

type Stamp = (u64, u64, i64, i64);

/// Every process of a build may run this, so it must leave at once unless it is in one of the two.
extern "C" fn on_load() {
    if let Some(tool) = names::binary_tool(process::program_name()) {
        guard::shielded(|| watch(tool));
    }
}

#[cold]
fn watch(tool: Tool) {
    let selection = Selection::current();
    let is_wanted = selection.has("cpu") || tool == Tool::Assembler && selection.has("size");
    if is_wanted
        && store::folder().is_some()
        && Image::is_first_with_note(NOTE)
        && !restart::has_happened()
    {
        let (start, invocation) = (SystemTime::now(), Invocation::current());
        let input =
            (tool == Tool::Assembler).then(|| handoff::Name::of_input(&invocation)).flatten();
        let output_before = stamp(output(&invocation));
        let process = std::process::id();
        let run =
            RUN.get_or_init(|| Run { tool, process, start, invocation, output_before, input });
        LIFE.watch();
        if memory::is_limited() {
            let can_run_twice = run.is_real() && second_run::is_harmless(&run.invocation);
            restart::when_memory_runs_out(&run.invocation.arguments, can_run_twice, record_restart);
        }
        if tool == Tool::Linker {
            watch_quick_linker();
        }
    }
}

/// lld and mold leave without running exit handlers. `ld` may be a link to either.
fn watch_quick_linker() {
    match &identity::linker()[..] {
        b"lld" => {}
        b"mold" => worker::expect(),
        _ => return,
    }
    quick_exit::before_success(|| LIFE.at_exit(0));
}

/// Says that the tool's measures are absent, since it is about to run without us.
fn record_restart() {
    let Some(run) = RUN.get().filter(|run| run.is_real()) else { return };
    let output = output(&run.invocation);
    let (unit, measures) = match run.tool {
        Tool::Assembler => (assembler::unit(run, output), &["size", "cpu"][..]),
        Tool::Linker => {
            (Some(Unit::of_link(output, Some(output), &Place::current())), &["cpu"][..])
        }
    };
    if let Some(unit) = unit {
        let mut writer = run.writer(&unit);
        for measure in measures.iter().filter(|it| Selection::current().has(it)) {
            writer.absent(measure, restart::WHY);
        }
        run.put(&unit, writer);
    }
}

fn settle(status: c_int) {
    restart::call_off();
    let Some(run) = RUN.get() else { return };
    if run.process != std::process::id() {
        return worker::note_exit();
    }
    let output = output(&run.invocation);
    if status != 0 || !output.exists() || output.is_file() && stamp(output) == run.output_before {
        return;
    }
    match run.tool {
        Tool::Assembler => assembler::record(run, output),
        Tool::Linker if output.is_file() && identity::is_linker() => record_link(run, output),
        Tool::Linker => {}
    }
}

fn record_link(run: &Run, output: &Path) {
    let unit = Unit::of_link(output, Some(output), &Place::current());
    match worker::find() {
        Worker::Ended(time) => run.save(&unit, time, |_| {}),
        Worker::Detached(time) => run.save(&unit, time, |it| it.fact(fact::DETACHED, b"")),
        Worker::Restarted => {}
    }
}

impl Run {
    fn is_real(&self) -> bool {
        match self.tool {
            Tool::Assembler => identity::is_assembler(),
            Tool::Linker => identity::is_linker(),
        }
    }

    fn host_and_phase(&self) -> (&'static [u8], &'static str) {
        match self.tool {
            Tool::Assembler => (b"as", "assemble"),
            Tool::Linker => (b"ld", "link"),
        }
    }

    fn writer(&self, unit: &Unit) -> Writer {
        let program = process::program_path().as_os_str().as_encoded_bytes();
        let origin = Origin { host: self.host_and_phase().0, program, route: b"preload" };
        let mut writer = Writer::new(origin);
        writer.unit(&unit.name);
        writer
    }

    /// Writes the tool's file, with whatever `add` puts in it.
    fn save(&self, unit: &Unit, time_of_worker: u64, add: impl FnOnce(&mut Writer)) {
        let (mut writer, phase) = (self.writer(unit), self.host_and_phase().1);
        add(&mut writer);
        if Selection::current().has("cpu") {
            let (cpu, phase) = (writer.measure(CPU), writer.text(phase.as_bytes()));
            // With every key, so that a filter on a function or a header leaves this row out.
            let field = |key: &Key| match key.kind {
                _ if key.name == "phase" => Field::Text(phase),
                KeyKind::Chain => Field::Chain(FrameId::default()),
                _ => Field::Text(TextId::default()),
            };
            let fields: Vec<_> = CPU.keys.iter().map(field).collect();
            // The compilers that a linker starts for link-time optimisation have files of their own.
            writer.row(cpu, &fields, (clock::cpu_time_of_process() + time_of_worker) as i64);
        }
        self.put(unit, writer);
    }

    fn put(&self, unit: &Unit, mut writer: Writer) {
        options::write(&mut writer, &self.invocation, unit);
        facts::write_process(&mut writer, unit, self.start);
        put(self.host_and_phase().0, process::random(), writer);
    }
}

/// Starts a file about the object of a unit, apart from the assembler's run.
fn object_writer(unit: &Unit) -> Writer {
    let mut writer = Writer::new(Origin { host: b"as", program: b"", route: b"" });
    writer.unit(&unit.name);
    facts::write_unit(&mut writer, unit);
    writer
}

fn file_path(host: &[u8], id: u128) -> Option<PathBuf> {
    Some(store::folder()?.join(format!("{}-{id:032x}.{STEP_EXTENSION}", host.escape_ascii())))
}

/// Writes a file that is known in full. Announcing it, as a compile does, would only wake `run`.
fn put(host: &[u8], id: u128, writer: Writer) {
    let Some(path) = file_path(host, id) else { return };
    let partial = path.with_extension(PARTIAL_EXTENSION);
    if let Err(error) = write(&partial, writer).and_then(|()| fs::rename(&partial, &path)) {
        warning!("cannot write {path:?}: {error}");
        // Empty, it marks the loss and gives a full disk its space back.
        let _ = fs::File::create(partial);
    }
}

fn write(path: &Path, writer: Writer) -> io::Result<()> {
    let bytes = writer.finish();
    let write = || files::without_signals(|| fs::write(path, &bytes));
    // The build may have removed the folder.
    write().or_else(|_| path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write()))
}

fn output(invocation: &Invocation) -> &Path {
    invocation.output().unwrap_or(DEFAULT_OUTPUT.as_ref())
}

fn stamp(file: &Path) -> Option<Stamp> {
    let file = file.metadata().ok()?;
    Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

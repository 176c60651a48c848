//! The assembler and the linker as hosts. Each writes a file when it exits.

mod assembler;
mod image;
mod worker;

use std::ffi::c_int;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use self::worker::Worker;
use crate::job::driver::{self, DEFAULT_OUTPUT};
use crate::job::{NOTE, facts, handoff, identity, inputs, options, second_run};
use crate::measure::cpu;
use crate::record::{JIT_PREFIX, Origin, Writer, fact};
use crate::store::selection::Selection;
use crate::store::{self, Exit, Forks, Life};
use crate::sys::image::Image;
use crate::sys::process::{self, AtExit};
use crate::sys::{clock, guard, memory, quick_exit, restart};
use crate::toolchain::invocation::Invocation;
use crate::toolchain::names::{self, Tool};
use crate::toolchain::syntax::Syntax;
use crate::unit::{Place, Unit};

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
    /// Whether the assembler is the one inside clang.
    is_clang: bool,
    process: u32,
    start: SystemTime,
    /// The CPU time of the children of a script that became this process.
    earlier_children: u64,
    invocation: Invocation,
    /// How the output looked. A namesake, or a run that only prints its version, leaves it so.
    output_before: Option<Stamp>,
    /// The name under which a compile may have left word for an assembler.
    input: Option<handoff::Name>,
    image: Option<image::Watch>,
}

type Stamp = (u64, u64, i64, i64);

/// Every process of a build may run this, so it must leave at once unless it is in one of the two.
extern "C" fn on_load() {
    if let Some(tool) = names::binary_tool(process::program_name()) {
        guard::shielded(|| watch(tool, Invocation::current));
    } else if identity::is_clang() {
        guard::shielded(|| {
            assembler::of_clang().map(|invocation| watch(Tool::Assembler, || invocation))
        });
    }
}

#[cold]
fn watch(tool: Tool, invocation: impl FnOnce() -> Invocation) {
    let selection = Selection::current();
    let own = if tool == Tool::Assembler { "size" } else { image::MEASURE };
    let is_wanted = selection.has("cpu") || selection.has(own);
    if is_wanted
        && store::folder().is_some()
        && Image::is_first_with_note(NOTE)
        && !restart::has_happened()
    {
        let (start, invocation) = (SystemTime::now(), invocation());
        let input =
            (tool == Tool::Assembler).then(|| handoff::Name::of_input(&invocation)).flatten();
        let output_before = stamp(&output(&invocation));
        let is_clang = invocation.syntax() == Syntax::Driver;
        let process = std::process::id();
        let has_image = tool == Tool::Linker && selection.has(own) && identity::is_linker();
        let image = has_image.then(|| image::Watch::start(&invocation)).flatten();
        let run = RUN.get_or_init(|| Run {
            tool,
            is_clang,
            process,
            start,
            earlier_children: clock::cpu_time_of_children(),
            invocation,
            output_before,
            input,
            image,
        });
        LIFE.watch();
        inputs::watch();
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
        // It ends with 1 when a region overflows.
        b"lld" => quick_exit::before(|status| LIFE.at_exit(status), 1),
        b"mold" => {
            worker::expect();
            quick_exit::before(|status| LIFE.at_exit(status), 0);
        }
        _ => {}
    }
}

/// Says that the tool's measures are absent, since it is about to run without us.
fn record_restart() {
    let Some(run) = RUN.get().filter(|run| run.is_real()) else { return };
    let output = &output(&run.invocation);
    run.image.iter().for_each(image::Watch::clean_up);
    let (unit, measures) = match run.tool {
        Tool::Assembler => (assembler::unit(run, output), &["size", "cpu"][..]),
        Tool::Linker => (Some(link_unit(output)), &[image::MEASURE, "cpu"][..]),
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
    let output = &output(&run.invocation);
    run.image.iter().for_each(image::Watch::clean_up);
    if let Some(image) = run.image.as_ref().filter(|_| status == 1) {
        // If it failed for want of room, its map tells.
        image.finish(&link_unit(output), output, true);
    }
    if status != 0 || !output.exists() || output.is_file() && stamp(output) == run.output_before {
        return;
    }
    match run.tool {
        Tool::Assembler => assembler::record(run, output),
        Tool::Linker if output.is_file() && run.is_real() => record_link(run, output),
        Tool::Linker => {}
    }
}

fn link_unit(output: &Path) -> Unit {
    jit_unit(output).unwrap_or_else(|| driver::link_unit(output, Some(output), &Place::current()))
}

/// The unit of the libgccjit compile that made this file, in a temporary folder of its own.
fn jit_unit(file: &Path) -> Option<Unit> {
    file.parent()?.file_name()?.as_encoded_bytes().starts_with(b"libgccjit-").then_some(())?;
    Place::current()
        .process()
        .lineage()
        .find_map(|(process, _)| handoff::Name::of_process(process).read())
}

fn record_link(run: &Run, output: &Path) {
    let unit = link_unit(output);
    let (time, is_detached) = match worker::find() {
        Worker::Ended(time) => (time, false),
        Worker::Detached(time) => (time, true),
        Worker::Restarted => return,
    };
    let is_shipped = !unit.is_probe() && !unit.name.starts_with(JIT_PREFIX.as_bytes());
    let image = run.image.as_ref().filter(|_| is_shipped).map(|it| it.finish(&unit, output, false));
    run.save(&unit, time, |writer| {
        if is_detached {
            writer.fact(fact::DETACHED, b"");
        }
        if image == Some(false) {
            writer.absent(image::MEASURE, image::NO_RUN);
        }
    });
}

impl Run {
    fn is_real(&self) -> bool {
        match self.tool {
            Tool::Assembler => self.is_clang || identity::is_assembler(),
            Tool::Linker => self.image.is_some() || identity::is_linker(),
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
            // The compilers that a linker starts for link-time optimisation have files of their own.
            cpu::write_whole(&mut writer, phase, clock::cpu_time_of_process() + time_of_worker);
        }
        self.put(unit, writer);
    }

    fn put(&self, unit: &Unit, mut writer: Writer) {
        let clang = self.is_clang.then(|| driver::of_clang(&Place::current()));
        options::write(&mut writer, clang.as_ref().unwrap_or(&self.invocation), unit);
        facts::write_unit(&mut writer, unit, &Selection::current());
        facts::write_times(&mut writer, self.start);
        store::step::put(self.host_and_phase().0, process::random(), writer);
    }
}

fn output(invocation: &Invocation) -> PathBuf {
    match invocation.source().filter(|_| invocation.syntax() == Syntax::Driver) {
        Some(source) => driver::final_output(invocation, source),
        None => invocation.output().unwrap_or(DEFAULT_OUTPUT.as_ref()).into(),
    }
}

fn stamp(file: &Path) -> Option<Stamp> {
    let file = file.metadata().ok()?;
    Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

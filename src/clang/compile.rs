//! One compile's file: announced when clang has its arguments, and written when it has succeeded.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs};

use super::job::{Job, Product};
use super::profile::Profile;
use super::{includes, llvm, remarks};
use crate::job::{driver, facts, handoff, memory, object, options, second_run};
use crate::measure::directives::DIRECTIVES;
use crate::measure::remarks::REMARKS;
use crate::measure::size::SIZE;
use crate::measure::stack::{Frame, STACK};
use crate::record::{Cell, Origin, Writer, fact};
use crate::store::selection::Selection;
use crate::store::{Exit, Forks, Life};
use crate::sys::files::Scratch;
use crate::sys::{self, lock, process, restart};
use crate::unit::{Place, Unit};

const BITCODE: &str =
    "clang stopped at bitcode, as with -flto, and the code that is made from that is not recorded";
const UNKNOWN: &str =
    "its clang is older than 11, or calls its compiler in a way that is not known";
/// The first that has `-fstack-usage`.
const FIRST_WITH_FRAMES: u32 = 13;

static LIFE: Life = Life::new(Exit::Finish(settle_earlier), Forks::NOTHING);
static COMPILE: Mutex<Option<Compile>> = Mutex::new(None);

struct Compile {
    job: Job,
    measures: Selection,
    version: Option<String>,
    start: SystemTime,
    frames: Result<SideFile, &'static str>,
    remarks: Result<SideFile, &'static str>,
    /// If `cpu` is wanted.
    includes: Option<Result<SideFile, &'static str>>,
    profile: Option<Profile>,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Rejected,
    Compiling,
    Succeeded,
}

/// A file that the compiler writes besides its output.
enum SideFile {
    Users(PathBuf),
    Ours(Scratch),
}

impl SideFile {
    /// The one that the user has asked for with this option, or else one of ours.
    fn of(job: &Job, option: &str) -> Result<Self, &'static str> {
        let users = job.arguments.value(option).map(|path| Self::Users(path.into()));
        (users.or_else(|| Scratch::new().map(Self::Ours)))
            .ok_or("there is a limit on the size of files, or /proc is not mounted")
    }

    fn path(&self) -> &Path {
        match self {
            Self::Users(path) => path,
            Self::Ours(scratch) => scratch.path(),
        }
    }
}

/// Returns the arguments to add to the compiler's.
pub fn begin(arguments: Vec<OsString>) -> Vec<OsString> {
    let mut added = Vec::new();
    // After a crash clang may start its compiler again, to preprocess for a report.
    settle_earlier();
    let Some(job) = Job::new(arguments).filter(|job| announce(&job.unit)) else { return added };
    if sys::memory::is_limited() {
        let can_run_twice = job.input.is_some() && second_run::is_harmless(&job.driver);
        restart::when_memory_runs_out(&Vec::from_iter(env::args_os()), can_run_twice, || {
            give_up(restart::WHY)
        });
    }
    // A release build of clang keeps no counters, and without -O it makes no decisions.
    let mut measures = Selection::current().without("count");
    if !job.is_optimised() {
        measures = measures.without(REMARKS.name);
    }
    let version = llvm::version();
    let major = version.as_ref().and_then(|it| it.split('.').next()?.parse().ok()).unwrap_or(0);
    let is_wanted = |measure| {
        measures.has(measure) && matches!(job.product, Product::Object | Product::Assembly)
    };
    let frames = match is_wanted(STACK.name) {
        true if major < FIRST_WITH_FRAMES => Err("it needs clang 13 or later"),
        true => SideFile::of(&job, "-stack-usage-file"),
        false => Err(BITCODE),
    };
    let remarks =
        if is_wanted(REMARKS.name) { ask_for_remarks(&job, &mut added) } else { Err(BITCODE) };
    let includes = measures.has("cpu").then(|| ask_for_includes(&job, &mut added));
    let start = SystemTime::now();
    *lock(&COMPILE) = Some(Compile {
        job,
        measures,
        version,
        start,
        frames,
        remarks,
        includes,
        profile: None,
        stage: Stage::Rejected,
    });
    added
}

/// `set` gives the compiler the file to list its frames in.
pub fn ask_for_frames(set: impl FnOnce(&Path) -> Option<()>) {
    if let Some(compile) = lock(&COMPILE).as_mut()
        && let Ok(SideFile::Ours(file)) = &compile.frames
        && set(file.path()).is_none()
    {
        compile.frames = Err("this clang keeps its options in a way that is not known");
    }
}

fn ask_for_remarks(job: &Job, added: &mut Vec<OsString>) -> Result<SideFile, &'static str> {
    if job.arguments.has("-opt-record-passes") || job.arguments.has("bitstream") {
        return Err("the build's own optimisation record has only some passes, or is not YAML");
    }
    let file = SideFile::of(job, "-opt-record-file")?;
    if let SideFile::Ours(ours) = &file {
        if job.keeps_arguments() {
            return Err("asking for them would change the arguments that clang puts in the object");
        }
        if job.would_show_lines() {
            return Err("they need lines, which would change its object or its warnings; \
                add -g or -gline-tables-only");
        }
        added.extend(["-opt-record-file".into(), ours.path().into()]);
        added.extend(["-opt-record-passes", remarks::PASSES].map(OsString::from));
    }
    Ok(file)
}

fn ask_for_includes(job: &Job, added: &mut Vec<OsString>) -> Result<SideFile, &'static str> {
    let file = SideFile::of(job, includes::GRAPH_OPTION)?;
    includes::listen(job)?;
    if let SideFile::Ours(ours) = &file {
        added.extend([includes::GRAPH_OPTION.into(), ours.path().into()]);
    }
    Ok(file)
}

fn announce(unit: &Unit) -> bool {
    let program = process::program_path().as_os_str().as_encoded_bytes();
    LIFE.announce_with_output(
        Origin { host: b"clang", program, route: b"call" },
        &unit.name,
        &unit.output,
    )
}

fn give_up(why: &str) {
    LIFE.take().inspect(|draft| draft.explain(why));
}

/// For a compile whose arguments we have not heard.
pub fn miss_unknown() {
    let place = Place::current();
    let driver = driver::of_clang(&place);
    let unit = driver::source_unit(driver.source(), false, &driver, &place);
    if driver.generates_code() && !unit.is_probe() && announce(&unit) {
        give_up(UNKNOWN);
    }
}

pub fn start() {
    if let Some(compile) = lock(&COMPILE).as_mut() {
        let may_wait = compile.job.arguments.has("-fmodules");
        compile.profile = compile.measures.has("cpu").then(|| Profile::start(may_wait));
        compile.stage = Stage::Compiling;
    }
}

pub fn end(has_succeeded: bool) {
    restart::call_off();
    let is_waiting = lock(&COMPILE).as_mut().is_some_and(|compile| {
        compile.stage = if has_succeeded { Stage::Succeeded } else { Stage::Rejected };
        compile.profile.as_mut().is_some_and(Profile::stop)
    });
    if !is_waiting {
        finish();
    }
}

pub fn finish() {
    let compile = lock(&COMPILE).take();
    match compile.and_then(|compile| Some((LIFE.take()?, compile))) {
        Some((draft, compile)) if compile.stage == Stage::Succeeded => {
            let mut writer = Writer::new(draft.origin());
            compile.write(&mut writer);
            draft.complete(writer);
        }
        // It made no object, so nothing of the build is missing.
        Some((draft, _)) => draft.withdraw(),
        None => {}
    }
}

/// A compile is left if clang refused its arguments, crashed, or could not write the user's trace.
fn settle_earlier() {
    let crashed = lock(&COMPILE).take_if(|compile| compile.stage == Stage::Compiling);
    if crashed.is_some() {
        give_up("the compiler stopped with an internal error");
    }
    // LLVM is in no state to be called.
    std::mem::forget(crashed);
    finish();
}

impl Compile {
    fn write(&self, writer: &mut Writer) {
        let Self { job: Job { unit, arguments, driver, product, .. }, measures, .. } = self;
        writer.unit(&unit.name);
        if measures.has("memory") {
            memory::finish(writer);
        }
        if let Some(profile) = &self.profile {
            profile.write(writer, &unit.name);
        }
        if let Some(graph) = &self.includes {
            let unknown = &"clang's own list of them does not match what it did";
            let written = graph
                .as_ref()
                .map(|it| includes::write(writer, &self.job, it.path()).ok_or(unknown));
            written.flatten().unwrap_or_else(|why| writer.absent(DIRECTIVES.name, why));
        }
        if measures.has("work") {
            writer.absent("work", "nothing that clang counts repeats exactly and follows its cost");
        }
        if measures.has("time") {
            writer.absent(
                "time",
                "clang does not say how large the functions are that its passes work on",
            );
        }
        match product {
            Product::Assembly if handoff::is_wanted(measures) => {
                handoff::leave_for_assembler(arguments.output(), unit)
            }
            Product::Object if measures.has(SIZE.name) => {
                object::write_sizes(writer, unit, arguments.output().unwrap_or("-".as_ref()))
            }
            Product::Bitcode if measures.has(SIZE.name) => writer.absent(SIZE.name, BITCODE),
            _ => {}
        }
        let has_red_zone = *product == Product::Object
            && self.job.target().is_some_and(|it| it.as_encoded_bytes().starts_with(b"x86_64"));
        let write_frames = |writer: &mut Writer, file: &Path| {
            write_frames(writer, file, arguments.output().filter(|_| has_red_zone))
        };
        let side_files = [
            (STACK.name, &self.frames, &write_frames as &dyn Fn(&mut Writer, &Path) -> _),
            (REMARKS.name, &self.remarks, &remarks::write),
        ];
        for (name, file, write) in
            side_files.into_iter().filter(|it| measures.has(it.0) && *product != Product::NoCode)
        {
            let written = file.as_ref().map(|file| {
                write(writer, file.path()).ok_or(&"clang's own list of them cannot be read")
            });
            if let Err(why) = written.flatten() {
                writer.absent(name, why);
            }
        }
        writer.fact(fact::COMPILER, b"clang");
        self.version.as_ref().inspect(|version| writer.fact(fact::VERSION, version.as_bytes()));
        self.job.target().inspect(|target| writer.fact(fact::TARGET, target.as_encoded_bytes()));
        options::write(writer, driver, unit);
        facts::write_unit(writer, unit, measures);
        facts::write_times(writer, self.start);
    }
}

/// `object` is given if its functions may use a red zone.
fn write_frames(writer: &mut Writer, file: &Path, object: Option<&Path>) -> Option<()> {
    // clang makes the file at its first function.
    let text = if file.exists() { fs::read(file).ok()? } else { Vec::new() };
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    let mut frames: Vec<_> = lines.map(Frame::split).collect::<Option<_>>()?;
    object.and_then(|object| super::red_zone::mark(&mut frames, object));
    let stack = writer.measure(STACK);
    for Frame { function, bytes, is_lower_bound } in frames {
        Cell::write_row(writer, stack, &[Cell::Text(function), Cell::Flag(is_lower_bound)], bytes);
    }
    Some(())
}

//! Records through the compiler's own `-fdump-statistics-details`, which needs no symbols.
//!
//! The compiler is started afresh with that dump sent to a file in memory, and the file is read
//! when it exits. Where the extra option would change what the user gets, a second compile with
//! its output thrown away takes the option instead, and the real one reads its dump.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use foldhash::HashMap;

use super::compile::{self, Route};
use super::host::Host;
use crate::job::second_run;
use crate::measure::gcc_dump::{Label, Row};
use crate::store::selection::Selection;
use crate::sys::files::DESCRIPTORS;
use crate::sys::image::Constants;
use crate::sys::log::{verbose, warning};
use crate::sys::{files, process};
use crate::tally::Recorder;
use crate::toolchain::invocation::{Argument, Invocation};

/// Up to GCC 10, a hyphen in the path would be read as the start of another option.
pub const OPTION: &str = "-fdump-statistics-details-asmname=";
const MEMORY_FILE: &std::ffi::CStr = c"dropstat-dump";
/// The value of `DROPSTAT_ROUTE` in a second compile, which records nothing itself.
const SECOND: &str = "second";

/// Where the counts will be when the compiler exits.
enum Counts {
    In(PathBuf),
    /// The second compile failed. That is no loss if the real one fails too.
    Lost,
    Unwanted,
}

/// Takes the route in a compiler that has not started. Returns only if that must run as it is.
pub fn start(why: &str) {
    let name = process::program_name().escape_ascii();
    let invocation = Invocation::current();
    if !compile::is_wanted(&invocation) {
        return verbose!("{name}: not attached ({why}), and nothing to record");
    }
    let outcome = if !Selection::current().has("count") {
        verbose!("{name}: route dump, with no counts to take: {why}");
        Ok(Counts::Unwanted)
    } else if dump_path(&invocation).is_some() {
        // We started this compiler, and another try would only start another.
        Err(io::Error::other("/proc does not show its file"))
    } else if would_notice_the_dump(&invocation) || process::has_limit(libc::RLIMIT_FSIZE) {
        verbose!("{name}: route dump, from a second compile: {why}");
        compile_again(&invocation)
    } else {
        verbose!("{name}: route dump: {why}");
        let mut compiler = compiler(&invocation);
        ask_for_dump(compiler.args(&invocation.arguments[1..])).and_then(|_| Err(compiler.exec()))
    };
    match outcome {
        Ok(counts) => record(counts),
        Err(error) => give_up(&format!("{why}, and its own dump is out of reach: {error}")),
    }
}

/// Takes the route in a compiler that has been patched, but has not yet done anything.
pub fn restart_unpatched(why: &str) {
    let name = process::program_name().escape_ascii();
    verbose!("{name}: starting afresh: {why}");
    let invocation = Invocation::current();
    let error =
        compiler(&invocation).args(&invocation.arguments[1..]).env("DROPSTAT_ROUTE", "dump").exec();
    give_up(&format!("{why}, and it cannot be restarted: {error}"));
}

fn give_up(why: &str) {
    warning!("{}: not recorded: {why}", process::program_name().escape_ascii());
    compile::report_missing_because(why);
}

/// Carries on in a compiler that `start` began. Returns whether this is one.
pub fn resume() -> bool {
    let invocation = Invocation::current();
    let Some(dump) = our_dump(&invocation) else { return false };
    // A child that exits would write the dump's buffer a second time.
    process::at_fork(Some(files::flush_c_streams), None, None);
    if env::var_os("DROPSTAT_ROUTE").is_none_or(|route| route != SECOND) {
        compile::heed_memory_limit(&invocation.arguments[..invocation.arguments.len() - 1]);
        record(Counts::In(dump));
    }
    true
}

fn record(counts: Counts) {
    compile::begin(Route::Dump);
    let Some((mut recorder, unit)) = compile::recorder() else { return };
    compile::harvest_at_exit(Box::new(move || {
        recorder.scope(&unit, b"");
        match counts {
            Counts::In(dump) => read_dump(&dump, &mut recorder, &unit)
                .map_err(|error| format!("cannot read its dump: {error}"))?,
            Counts::Lost => return Err("the second compile, for its dump, failed".into()),
            Counts::Unwanted => {}
        }
        let mut writer = recorder.finish();
        if Selection::current().has("time") {
            writer
                .absent("time", "compilers that are recorded through their own dump have no times");
        }
        Ok(writer)
    }));
}

fn dump_path(invocation: &Invocation) -> Option<&str> {
    let path = invocation.arguments.last()?.to_str()?.strip_prefix(OPTION)?;
    path.starts_with(DESCRIPTORS).then_some(path)
}

fn our_dump(invocation: &Invocation) -> Option<PathBuf> {
    let path = dump_path(invocation)?;
    let file = fs::read_link(path).ok()?;
    let name = file.as_os_str().as_bytes().strip_prefix(b"/memfd:")?;
    name.starts_with(MEMORY_FILE.to_bytes()).then(|| path.into())
}

/// Whether the option asks for the same dump, or copies the command line into some output.
pub fn would_notice(option: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPTIONS: &[&str] = &[
        "-fdump-statistics", "-fdump-tree-all", "-flto", "-fwpa", "-flinker-output=rel", "-fopenmp",
        "-fopenacc", "-frecord-gcc-switches", "-fverbose-asm", "-fsave-optimization-record",
        "-fdiagnostics-format=sarif", "-fdiagnostics-add-output", "-fdiagnostics-set-output",
    ];
    OPTIONS.iter().any(|known| option.starts_with(known.as_bytes()))
}

fn would_notice_the_dump(invocation: &Invocation) -> bool {
    // Fortran programs can print their options, and Ada lists them beside the object.
    let is_discreet = invocation.program().starts_with(b"cc1") || invocation.is_link_time();
    !is_discreet
        || invocation.has("-version") && !invocation.has("-quiet")
        || invocation.parsed().any(|argument| would_notice(argument.text))
}

fn compile_again(invocation: &Invocation) -> io::Result<Counts> {
    if let Some(why) = second_run::obstacle(invocation) {
        return Err(io::Error::other(format!("this needs a second compile, and {why}")));
    }
    let mut compiler = compiler(invocation);
    // The real compile comes second and overwrites other outputs, but these are appended to.
    compiler.env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
    let appends = |text: &[u8]| {
        ["-fdump-", "-fopt-info", "-fvtv-counts"].iter().any(|it| text.starts_with(it.as_bytes()))
    };
    for Argument { text, value } in invocation.parsed().filter(|it| !appends(it.text)) {
        let value = if text == b"-o" { Some(OsStr::new("/dev/null")) } else { value };
        compiler.arg(OsStr::from_bytes(text)).args(value);
    }
    compiler.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let dump = ask_for_dump(compiler.env("DROPSTAT_ROUTE", SECOND))?;
    Ok(if compiler.status()?.success() { Counts::In(dump) } else { Counts::Lost })
}

fn compiler(invocation: &Invocation) -> Command {
    // Joined, so that a bare name is not looked up in PATH.
    let mut compiler = Command::new(Path::new(".").join(process::program_path()));
    compiler.arg0(&invocation.arguments[0]);
    compiler
}

/// Adds the option, and returns the path of a dump that lasts as long as the process.
fn ask_for_dump(compiler: &mut Command) -> io::Result<PathBuf> {
    // In memory, because GCC would not tell us if a full disk cut the dump short.
    let path = format!("{DESCRIPTORS}{}", files::in_memory(MEMORY_FILE)?.into_raw_fd());
    // A dump that GCC cannot open fails the compile.
    File::create(&path)?;
    compiler.arg(OPTION.to_owned() + &path);
    Ok(path.into())
}

pub fn read_dump(path: &Path, recorder: &mut Recorder, unit: &[u8]) -> io::Result<()> {
    let constants = Constants::loaded();
    let mut passes = HashMap::default();
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        let unreadable = || io::Error::other(format!("unexpected line: {}", line.escape_ascii()));
        // A row without a function is a total, which an option that we missed has asked for.
        let row = Row::split(&line).filter(|row| !row.is_total).ok_or_else(unreadable)?;
        let label = Label::split(row.label).ok_or_else(unreadable)?;
        if !label.is_counted() {
            continue;
        }
        let pass =
            *passes.entry(label.number).or_insert_with(|| match instance(&label, &constants) {
                Some(instance) => recorder.pass(label.pass, instance),
                None => recorder.pass(label.pass, &label.instance()),
            });
        let bucket = row.value.map(i32::try_from).transpose().map_err(|_| unreadable())?;
        let scope = recorder.scope(unit, row.function.strip_prefix(b"*").unwrap_or(row.function));
        let counter = recorder.counter(pass, label.counter);
        recorder.count(scope, counter, bucket, row.count);
    }
    Ok(())
}

/// `tree-fre3`, if the compiler will tell us.
fn instance(label: &Label, constants: &Constants) -> Option<&'static [u8]> {
    let (host, number) = (Host::find()?, label.number.try_into().ok()?);
    let pass = host.pass(number).filter(|pass| pass.is_plausible(number, constants))?;
    host.instance(pass).filter(|_| pass.name() == label.pass)
}

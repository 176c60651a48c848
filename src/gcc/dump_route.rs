//! Records through the compiler's own `-fdump-statistics-details`, which needs no symbols.
//!
//! The compiler is started afresh with that dump sent to a file in memory, and the file is read
//! when it exits. Where the extra option would change what the user gets, a second compile with
//! its output thrown away takes the option instead.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use foldhash::HashMap;

use super::compile::{self, Route};
use super::host::Host;
use super::invocation::{Argument, Invocation};
use crate::record::Writer;
use crate::record::gcc_dump::{Label, Row};
use crate::sys::image::Constants;
use crate::sys::log::{verbose, warning};
use crate::sys::{files, process};
use crate::tally::Recorder;

/// Up to GCC 10, a hyphen in the path would be read as the start of another option.
const OPTION: &str = "-fdump-statistics-details-asmname=";
const DESCRIPTORS: &str = "/proc/self/fd/";
const MEMORY_FILE: &std::ffi::CStr = c"dropstat-dump";

/// Takes the route in a compiler that has not started. Returns only if that must run as it is.
pub fn start(why: &str) {
    let name = process::program_name().escape_ascii();
    let invocation = Invocation::current();
    if !compile::is_wanted(&invocation) {
        return verbose!("{name}: not attached ({why}), and nothing to record");
    }
    let outcome = if dump_path(&invocation).is_some() {
        // We started this compiler, and another try would only start another.
        Err(io::Error::other("/proc does not show its file"))
    } else if invocation.parsed().any(|argument| would_notice_the_dump(&argument))
        || files::size_is_limited()
    {
        verbose!("{name}: route dump, from a second compile: {why}");
        compile_again(&invocation)
    } else {
        verbose!("{name}: route dump: {why}");
        with_dump(compiler(&invocation).args(&invocation.arguments[1..]), |compiler| {
            Err(compiler.exec())
        })
    };
    if let Err(error) = outcome {
        warning!("{name}: not recorded: {why}, and its own dump is out of reach: {error}");
        compile::report_missing();
    }
}

/// Takes the route in a compiler that has been patched, but has not yet done anything.
pub fn restart_unpatched(why: &str) {
    let name = process::program_name().escape_ascii();
    verbose!("{name}: starting afresh: {why}");
    let invocation = Invocation::current();
    let error =
        compiler(&invocation).args(&invocation.arguments[1..]).env("DROPSTAT_ROUTE", "dump").exec();
    warning!("{name}: no statistics: {why}, and it cannot be restarted: {error}");
    compile::report_missing();
}

/// Carries on in a compiler that `start` began. Returns whether this is one.
pub fn resume() -> bool {
    let Some(dump) = our_dump(&Invocation::current()) else { return false };
    // A child that exits would write the dump's buffer a second time.
    process::at_fork(Some(files::flush_c_streams), None, None);
    compile::begin(Route::Dump);
    if let Some((recorder, unit)) = compile::recorder() {
        compile::harvest_at_exit(Box::new(move || {
            read_dump(&dump, recorder, &unit)
                .map_err(|error| format!("cannot read its dump: {error}"))
        }));
    }
    true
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

/// Options that ask for the same dump, or that copy the command line into the output.
fn would_notice_the_dump(argument: &Argument) -> bool {
    ["-fdump-statistics", "-fdump-tree-all", "-flto", "-fwpa", "-fopenmp", "-fopenacc"]
        .iter()
        .chain(&["-frecord-gcc-switches", "-fverbose-asm", "-fsave-optimization-record"])
        .any(|prefix| argument.text.starts_with(prefix.as_bytes()))
}

/// Whether the argument names an input that a second compile would use up, or not see.
fn names_a_stream(argument: &Argument) -> bool {
    let path = Path::new(argument.value.unwrap_or(OsStr::from_bytes(argument.text)));
    let is_pipe = || path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo());
    argument.text != b"-o" && (path == Path::new("/dev/stdin") || is_pipe())
}

fn compile_again(invocation: &Invocation) -> io::Result<()> {
    let is_link_time = process::program_name().starts_with(b"lto1");
    let has_source = invocation.source().is_some_and(|source| Path::new(source).is_file());
    if !(is_link_time || has_source)
        || invocation.parsed().any(|argument| names_a_stream(&argument))
    {
        return Err(io::Error::other(
            "these options need a second compile, and a pipe can be read only once",
        ));
    }
    let mut compiler = compiler(invocation);
    for Argument { text, value } in invocation.parsed() {
        // The real compile comes second and overwrites other outputs, but these can be appended to.
        if !text.starts_with(b"-fdump-") && !text.starts_with(b"-fopt-info") {
            let value = if text == b"-o" { Some(OsStr::new("/dev/null")) } else { value };
            compiler.arg(OsStr::from_bytes(text)).args(value);
        }
    }
    compiler.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // It records, or leaves the mark of a missing compile, by itself.
    with_dump(&mut compiler, |compiler| compiler.spawn().map(|mut child| drop(child.wait())))
}

fn compiler(invocation: &Invocation) -> Command {
    // Joined, so that a bare name is not looked up in PATH.
    let mut compiler = Command::new(Path::new(".").join(process::program_path()));
    compiler.arg0(&invocation.arguments[0]);
    compiler
}

fn with_dump(
    compiler: &mut Command,
    run: impl FnOnce(&mut Command) -> io::Result<()>,
) -> io::Result<()> {
    // In memory, because GCC would not tell us if a full disk cut the dump short.
    let dump = files::in_memory(MEMORY_FILE)?;
    let path = format!("{DESCRIPTORS}{}", dump.as_raw_fd());
    // A dump that GCC cannot open fails the compile.
    File::create(&path)?;
    run(compiler.arg(OsString::from(OPTION.to_owned() + &path)))
}

fn read_dump(path: &Path, mut recorder: Recorder, unit: &[u8]) -> io::Result<Writer> {
    recorder.scope(unit, b"");
    let constants = Constants::loaded();
    let mut passes = HashMap::default();
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        let unreadable = || io::Error::other(format!("unexpected line: {}", line.escape_ascii()));
        // A row without a function is a total, which an option that we missed has asked for.
        let names_a_function = memchr::memmem::find(&line, b"\" \"").is_some();
        let row = Row::split(&line).filter(|_| names_a_function).ok_or_else(unreadable)?;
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
    Ok(recorder.finish())
}

/// `tree-fre3`, if the compiler will tell us.
fn instance(label: &Label, constants: &Constants) -> Option<&'static [u8]> {
    let (host, number) = (Host::find()?, label.number.try_into().ok()?);
    let pass = host.pass(number).filter(|pass| pass.is_plausible(number, constants))?;
    host.instance(pass).filter(|_| pass.name() == label.pass)
}

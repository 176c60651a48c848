//! Finds the files that a job's unit and output are named after, in its own and its driver's arguments.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::record::PROBE_PREFIX;
use crate::toolchain::invocation::Invocation;
use crate::toolchain::names;
use crate::toolchain::syntax::Syntax;
use crate::unit::{Place, Process, Unit, is_probe};

const MAX_LINE_MARKER_BYTES: u64 = 16 << 10;
const STDIN: &str = "<stdin>";
pub const DEFAULT_OUTPUT: &str = "a.out";

/// The unit of another process that is a compiler proper, or `None` if it keeps no code.
pub fn unit_of(arguments: Vec<OsString>, place: &Place) -> Option<Unit> {
    let invocation = Invocation::new(arguments, place.here(), Syntax::Compiler);
    invocation.generates_code().then(|| compile_unit(&invocation, parent_driver(place), place))
}

/// The command line of the driver that started this process.
pub fn parent_driver(place: &Place) -> Option<Invocation> {
    Some(driver(place.process().lineage().nth(1)?.0, place))
}

fn driver(process: Process, place: &Place) -> Invocation {
    Invocation::new(process.arguments(), place.here(), Syntax::Driver)
}

/// A stage of the link that makes `output`, named after the file `stage`.
pub fn link_unit(stage: &Path, output: Option<&Path>, place: &Place) -> Unit {
    let driver = link_driver(place);
    let output = output.or(driver.as_ref().and_then(Invocation::output));
    let mut unit = Unit::new(stage, output.unwrap_or(DEFAULT_OUTPUT.as_ref()), place);
    let has_probe = |driver: &Invocation| {
        // Only a source says so, and a link may have thousands of objects.
        let is_source = |input: &&Path| input.extension().is_none_or(|it| it == "c");
        driver.inputs().filter(is_source).any(|input| is_probe(&place.name(input)))
    };
    if is_probe(&unit.name) || is_probe(&unit.output) || driver.as_ref().is_some_and(has_probe) {
        // CMake gives a probe's program a random name.
        unit.name = [PROBE_PREFIX, "link"].concat().into();
        unit.output = unit.name.clone();
    }
    unit
}

pub fn compile_unit(invocation: &Invocation, driver: Option<Invocation>, place: &Place) -> Unit {
    if invocation.is_link_time() {
        return link_unit(&link_time_path(invocation, place), None, place);
    }
    let is_copy = invocation.has("-fpreprocessed");
    source_unit(invocation.source(), is_copy, driver.as_ref().unwrap_or(invocation), place)
}

/// `input` is `None` for standard input. ccache, distcc and `-save-temps` compile a preprocessed
/// copy under a name of their own.
pub fn source_unit(
    input: Option<&Path>,
    is_copy: bool,
    driver: &Invocation,
    place: &Place,
) -> Unit {
    let original =
        input.filter(|_| is_copy).and_then(|it| first_line_marker(&place.here().join(it)));
    let source = original.as_deref().or(input).filter(|&path| path != STDIN);
    let output = final_output(driver, source.unwrap_or("-".as_ref()));
    let mut unit = Unit::new(source.unwrap_or(STDIN.as_ref()), &output, place);
    if source.is_none() {
        let input = fs::read_link(format!("/proc/{}/fd/0", place.process().0));
        // Makefiles try options on a line of text, or on none, and throw the result away.
        let is_trial = is_probe(&unit.output)
            || output == Path::new("-") && place.has_tool()
            || input.is_ok_and(|input| input == Path::new("/dev/null"));
        unit.name = [if is_trial { PROBE_PREFIX } else { "" }, STDIN].concat().into();
    }
    unit
}

/// The command line that clang was given. Its driver does a lone job itself, and starts itself
/// again for each of several.
pub fn of_clang(place: &Place) -> Invocation {
    let own = Invocation::new(std::env::args_os().collect(), place.here(), Syntax::Driver);
    let is_ours = |parent: &Process| parent.program() == place.process().program();
    let parent = own.is_clang_job().then(|| place.process().status()).flatten().map(|it| it.parent);
    parent.filter(is_ours).map_or(own, |parent| driver(parent, place))
}

/// What the driver makes in the end. The files between its steps have random names.
pub fn final_output(driver: &Invocation, source: &Path) -> PathBuf {
    let beside =
        |extension| Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
    let language = driver.parsed().filter(|it| it.text.starts_with(b"-x")).last();
    let is_header = match language {
        Some(it) => it.value.map_or(it.text, OsStr::as_encoded_bytes).ends_with(b"-header"),
        None => source.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"h")),
    };
    match driver.output() {
        Some(output) => output.into(),
        None if is_header => source.with_added_extension("gch"),
        None if driver.has("-S") => beside("s"),
        None if driver.has("-c") => beside("o"),
        None => DEFAULT_OUTPUT.into(),
    }
}

/// The file named by a first line such as `# 0 "lapi.c"`.
pub fn first_line_marker(preprocessed: &Path) -> Option<PathBuf> {
    // Reading from a pipe would take the text away from the compiler.
    let file = preprocessed.is_file().then(|| File::open(preprocessed))?.ok()?;
    let line = BufReader::new(file.take(MAX_LINE_MARKER_BYTES)).split(b'\n').next()?.ok()?;
    let quoted = line.strip_prefix(b"# 0 \"").or(line.strip_prefix(b"# 1 \""))?;
    let mut bytes = quoted.iter().copied();
    let mut name = Vec::new();
    loop {
        name.push(match bytes.next()? {
            b'"' => return Some(OsString::from_vec(name).into()),
            b'\\' => bytes.next().map(|byte| if byte == b'n' { b'\n' } else { byte })?,
            byte => byte,
        });
    }
}

/// The driver that started the link that this process is part of.
fn link_driver(place: &Place) -> Option<Invocation> {
    let lineage = Vec::from_iter(place.process().lineage());
    // clang starts the linker itself.
    let is_linker = lineage.first().is_some_and(|it| names::binary_tool(&it.1).is_some());
    let is_next = |at: usize| {
        at == 0 && is_linker && lineage.get(1).is_some_and(|it| names::is_driver(&it.1))
    };
    let child = (0..lineage.len()).find(|&at| lineage[at].1 == b"collect2" || is_next(at))?;
    Some(driver(lineage.get(child + 1)?.0, place))
}

/// `prog.wpa`, `prog.ltrans0` or `prog.lto`. The inputs of lto1 are temporary files.
fn link_time_path(invocation: &Invocation, place: &Place) -> PathBuf {
    let base = invocation.value("-dumpbase").map_or(&b""[..], OsStr::as_bytes);
    let before = |ending: &[u8]| memchr::memmem::rfind(base, ending).map_or(base, |at| &base[..at]);
    let partition =
        |part: &&[u8]| part.strip_prefix(b"ltrans").is_some_and(|number| !number.is_empty());
    let (output, stage): (_, &[u8]) = match base.rsplit(|&byte| byte == b'.').find(partition) {
        Some(partition) if invocation.has("-fltrans") => {
            (before(&[b".", partition].concat()), partition)
        }
        _ if invocation.has_prefix("-fwpa") => (before(b".wpa"), b"wpa"),
        _ => (before(b".lto.o"), b"lto"),
    };
    // Some releases name the stages after a temporary file, so the driver knows best.
    let output = match link_driver(place) {
        Some(driver) => {
            driver.output().filter(|&it| it != DEFAULT_OUTPUT).unwrap_or("a".as_ref()).into()
        }
        None => Path::new(invocation.value("-dumpdir").unwrap_or_default())
            .join(OsStr::from_bytes(output)),
    };
    OsString::from_vec([output.as_os_str().as_bytes(), b".", stage].concat()).into()
}

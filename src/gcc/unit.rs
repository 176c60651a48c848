//! Finds the files that a compile's unit and its output are named after.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::invocation::Invocation;
use crate::record::PROBE_PREFIX;
use crate::toolchain::syntax::Syntax;
use crate::unit::{Place, Process};

const MAX_LINE_MARKER_BYTES: u64 = 16 << 10;
const STDIN: &str = "<stdin>";
pub const DEFAULT_OUTPUT: &str = "a.out";

/// What a file is about, in names that are the same in every build.
pub struct Unit {
    pub name: Vec<u8>,
    /// The folder that the name starts from.
    pub root: PathBuf,
    pub output: Vec<u8>,
}

/// The unit of another process that is a compiler proper, or `None` if it keeps no code.
pub fn unit_of(arguments: Vec<OsString>, place: &Place) -> Option<Unit> {
    let invocation = Invocation::new(arguments, place.here(), Syntax::Compiler);
    invocation.generates_code().then(|| Unit::of_compile(&invocation, parent_driver(place), place))
}

/// The command line of the driver that started this process.
pub fn parent_driver(place: &Place) -> Option<Invocation> {
    Some(driver(place.process().lineage().nth(1)?.0, place))
}

fn driver(process: Process, place: &Place) -> Invocation {
    Invocation::new(process.arguments(), place.here(), Syntax::Driver)
}

impl Unit {
    /// As it was found at first, while the compiler still had its input open.
    pub fn current(invocation: &Invocation) -> &'static Self {
        static UNIT: OnceLock<Unit> = OnceLock::new();
        UNIT.get_or_init(|| {
            Self::of_compile(invocation, Invocation::of_driver(), &Place::current())
        })
    }

    pub fn is_probe(&self) -> bool {
        is_probe(&self.name)
    }

    pub fn of_files(source: &Path, output: &Path, place: &Place) -> Self {
        Self { name: place.name(source), root: place.root(source), output: place.name(output) }
    }

    /// A stage of the link that makes `output`, named after the file `stage`.
    pub fn of_link(stage: &Path, output: Option<&Path>, place: &Place) -> Self {
        let driver = link_driver(place);
        let output = output.or(driver.as_ref().and_then(Invocation::output));
        let mut unit = Self::of_files(stage, output.unwrap_or(DEFAULT_OUTPUT.as_ref()), place);
        let has_probe = |driver: &Invocation| {
            // Only a source says so, and a link may have thousands of objects.
            let is_source = |input: &&Path| input.extension().is_none_or(|it| it == "c");
            driver.inputs().filter(is_source).any(|input| is_probe(&place.name(input)))
        };
        if is_probe(&unit.name) || is_probe(&unit.output) || driver.as_ref().is_some_and(has_probe)
        {
            // CMake gives a probe's program a random name.
            unit.name = [PROBE_PREFIX, "link"].concat().into();
            unit.output = unit.name.clone();
        }
        unit
    }

    fn of_compile(invocation: &Invocation, driver: Option<Invocation>, place: &Place) -> Self {
        if invocation.is_link_time() {
            return Self::of_link(&link_time_path(invocation, place), None, place);
        }
        let source = source_path(invocation, place);
        let stem = source.as_deref().unwrap_or("-".as_ref());
        let output = final_output(driver.as_ref().unwrap_or(invocation), stem);
        let mut unit = Self::of_files(source.as_deref().unwrap_or(STDIN.as_ref()), &output, place);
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
}

fn is_probe(name: &[u8]) -> bool {
    name.starts_with(PROBE_PREFIX.as_bytes())
}

/// What the driver makes in the end. The files between its steps have random names.
pub fn final_output(driver: &Invocation, source: &Path) -> PathBuf {
    let beside =
        |extension| Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
    match driver.output() {
        Some(output) => output.into(),
        None if driver.has("-S") => beside("s"),
        None if driver.has("-c") => beside("o"),
        None => DEFAULT_OUTPUT.into(),
    }
}

fn source_path(invocation: &Invocation, place: &Place) -> Option<PathBuf> {
    let source = invocation.source()?;
    // ccache, distcc and -save-temps compile a preprocessed copy under a name of their own.
    let is_copy = invocation.has("-fpreprocessed");
    let original = is_copy.then(|| first_line_marker(&place.here().join(source))).flatten();
    original.or_else(|| Some(source.to_owned())).filter(|path| path != Path::new(STDIN))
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
    let mut above = place.process().lineage().skip_while(|(_, name)| name != b"collect2");
    Some(driver(above.nth(1)?.0, place))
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

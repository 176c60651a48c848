//! Finds the file that a compile's unit is named after.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::invocation::Invocation;
use crate::record::{PROBE_PREFIX, unit};
use crate::sys::process;

const MAX_LINE_MARKER_BYTES: u64 = 16 << 10;

pub fn name(invocation: &Invocation) -> Vec<u8> {
    if !process::program_name().starts_with(b"lto1") {
        return source_path(invocation).map_or(b"<stdin>".into(), |path| unit::name(&path));
    }
    let (name, probe) = (unit::name(&link_time_path(invocation)), PROBE_PREFIX.as_bytes());
    // CMake gives a probe's program a random name.
    if name.starts_with(probe) { [probe, b"link"].concat() } else { name }
}

fn source_path(invocation: &Invocation) -> Option<PathBuf> {
    let source = Path::new(invocation.source()?);
    // ccache, distcc and -save-temps compile a preprocessed copy under a name of their own.
    let original = invocation.has("-fpreprocessed").then(|| first_line_marker(source)).flatten();
    original.or_else(|| Some(source.to_owned())).filter(|path| path != Path::new("<stdin>"))
}

/// The file named by a first line such as `# 0 "lapi.c"`.
fn first_line_marker(preprocessed: &Path) -> Option<PathBuf> {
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

/// `prog.wpa`, `prog.ltrans0` or `prog.lto`. The inputs of lto1 are temporary files.
fn link_time_path(invocation: &Invocation) -> PathBuf {
    let base = invocation.value("-dumpbase").map_or(&b""[..], OsStr::as_bytes);
    let is_ltrans = invocation.has("-fltrans");
    let is_wpa = invocation.parsed().any(|argument| argument.text.starts_with(b"-fwpa"));
    let before = |ending: &[u8]| memchr::memmem::rfind(base, ending).map_or(base, |at| &base[..at]);
    let partition =
        |part: &&[u8]| part.strip_prefix(b"ltrans").is_some_and(|number| !number.is_empty());
    let (output, stage): (_, &[u8]) = match base.rsplit(|&byte| byte == b'.').find(partition) {
        Some(partition) if is_ltrans => (before(&[b".", partition].concat()), partition),
        _ if is_wpa => (before(b".wpa"), b"wpa"),
        _ => (before(b".lto.o"), b"lto"),
    };
    // Up to GCC 10, a link without -o names its dumps after a temporary file.
    let is_unnamed = !invocation.has("-dumpdir")
        && (invocation.has("-auxbase") || invocation.has("-auxbase-strip"));
    let name = [if is_unnamed { b"a" } else { output }, b".", stage].concat();
    Path::new(invocation.value("-dumpdir").unwrap_or_default()).join(OsStr::from_bytes(&name))
}

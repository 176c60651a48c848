//! Names a compile's unit so that it is the same in every build of a tree, wherever that lies.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::invocation::Invocation;
use crate::record::PROBE_PREFIX;
use crate::sys::process;

/// Folders in which CMake and Meson compile their probes.
const PROBE_FOLDERS: [&str; 4] = ["CMakeScratch", "CMakeTmp", "CompilerId", "meson-private"];
const MAX_LINE_MARKER_BYTES: u64 = 16 << 10;

pub fn name(invocation: &Invocation) -> Vec<u8> {
    let is_link_time = process::program_name().starts_with(b"lto1");
    let path =
        if is_link_time { Some(link_time_path(invocation)) } else { source_path(invocation) };
    let Some(path) = path else { return b"<stdin>".to_vec() };
    let here = env::current_dir().unwrap_or_default();
    let file = path.file_name().unwrap_or_default();
    let folder = here.join(path.parent().unwrap_or(&path));
    let folder = fs::canonicalize(&folder).unwrap_or(folder);

    let is_probe_folder = |part: &OsStr| {
        PROBE_FOLDERS.iter().any(|name| part.as_bytes().starts_with(name.as_bytes()))
    };
    let stem = file.as_bytes().split(|&byte| byte == b'.').next();
    if stem == Some(b"conftest") || here.iter().chain(&folder).any(is_probe_folder) {
        // CMake gives a probe's program a random name.
        return [PROBE_PREFIX.as_bytes(), if is_link_time { b"link" } else { file.as_bytes() }]
            .concat();
    }
    let root = |variable| fs::canonicalize(env::var_os(variable)?).ok();
    let roots: Vec<_> = [root("DROPSTAT_ROOT").or(Some(here)), root("DROPSTAT_BUILD_ROOT")]
        .into_iter()
        .flatten()
        .collect();
    from_roots(&folder, &roots, path.is_relative()).join(file).into_os_string().into_vec()
}

/// The folder as seen from the innermost root that holds it, or else from the first.
fn from_roots(folder: &Path, roots: &[PathBuf], was_relative: bool) -> PathBuf {
    let inside = roots.iter().filter_map(|root| folder.strip_prefix(root).ok());
    if let Some(shortest) = inside.min_by_key(|path| path.as_os_str().len()) {
        return shortest.to_owned();
    }
    let shared = folder.iter().zip(&roots[0]).take_while(|(a, b)| a == b).count();
    let levels_up = roots[0].iter().count() - shared;
    // A near neighbour, such as the sources beside a build folder, moves with the tree. Anything
    // else that was named in full, such as /usr/src, stays where it is.
    if was_relative || shared > 2 && levels_up <= 2 {
        std::iter::repeat_n(OsStr::new(".."), levels_up).chain(folder.iter().skip(shared)).collect()
    } else {
        folder.to_owned()
    }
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

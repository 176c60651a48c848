//! Tells the trial compiles of configure scripts and build systems from the build's own.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The lasting name of a probe, if this file is one or is compiled in a probe's folder.
pub fn name(here: &Path, folder: &Path, file: &OsStr) -> Option<Vec<u8>> {
    let file = file.as_bytes();
    if let Some(extension) = after_random_stem(file) {
        return Some([b"tmp", extension].concat());
    }
    let (stem, extension) = file.split_at(memchr::memchr(b'.', file).unwrap_or(file.len()));
    let is_numbered = |prefix: &[u8]| stem.strip_prefix(prefix).is_some_and(is_process_id);
    let stem: &[u8] = match stem {
        // Autoconf, Automake and nginx.
        b"conftest" | b"conftstm" => stem,
        b"autotest" if folder.ends_with("objs") => stem,
        b"null" | b"zero" if folder == Path::new("/dev") => stem,
        // config.guess and Meson, in a temporary folder.
        b"dummy" if folder != here && is_temporary(folder, "cg", 6) => stem,
        b"testfile" if is_temporary(folder, "tmp", 8) => stem,
        // SCons and zlib make up a new name each time.
        _ if stem.starts_with(b"conftest_") && folder.ends_with(".sconf_temp") => b"conftest",
        _ if is_numbered(b"ztest") => b"ztest",
        _ if is_for_probes(here) || folder != here && is_for_probes(folder) => stem,
        _ => return None,
    };
    Some([stem, extension].concat())
}

/// The extension of a file that `mktemp` named: `tmp.1rKR7vCNjL.c`.
fn after_random_stem(file: &[u8]) -> Option<&[u8]> {
    let (random, extension) = file.strip_prefix(b"tmp.")?.split_at_checked(10)?;
    let is_whole = extension.first().is_none_or(|&byte| byte == b'.');
    (is_whole && random.iter().all(u8::is_ascii_alphanumeric)).then_some(extension)
}

fn is_temporary(folder: &Path, prefix: &str, random_bytes: usize) -> bool {
    let random =
        folder.file_name().and_then(|name| name.as_bytes().strip_prefix(prefix.as_bytes()));
    let is_its_parent =
        |system: &Path| system.canonicalize().is_ok_and(|it| folder.parent() == Some(&it));
    random.is_some_and(|random| random.len() == random_bytes)
        && (is_its_parent(&env::temp_dir()) || is_its_parent(Path::new("/tmp")))
}

fn is_for_probes(folder: &Path) -> bool {
    let mut is_cmakes = false;
    folder.as_os_str().as_bytes().split(|&byte| byte == b'/').any(|part| match part {
        b"CMakeFiles" => {
            is_cmakes = true;
            false
        }
        b"CMakeScratch" | b"CMakeTmp" | b"meson-private" | b"conftest.dir" | b"config-temp" => true,
        // FFmpeg, Waf and Kbuild.
        _ if part.starts_with(b"ffconf.") || part.starts_with(b".conf_check_") => true,
        _ if part.strip_prefix(b".tmp_").is_some_and(is_process_id) => true,
        // A target's objects lie in a folder with its name and `.dir`.
        _ if !is_cmakes || part.ends_with(b".dir") => {
            is_cmakes = false;
            false
        }
        _ => part.starts_with(b"CompilerId") || part.starts_with(b"_CMakeLTOTest"),
    })
}

fn is_process_id(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

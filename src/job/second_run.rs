//! Whether a compiler, an assembler or a linker can be run once more with the same arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use crate::toolchain::invocation::{Argument, Invocation};

/// What keeps a second run from getting the same input, if anything does.
pub fn obstacle(invocation: &Invocation) -> Option<&'static str> {
    if !(invocation.is_link_time() || invocation.source().is_some_and(Path::exists))
        || invocation.parsed().any(|argument| names_a_stream(&argument))
    {
        return Some("a pipe can be read only once");
    }
    let has_stranger = invocation.parsed().any(|argument| starts_a_stranger(&argument));
    has_stranger.then_some("a plugin or module mapper would run twice")
}

/// Whether a second run also replaces all the output of the first.
pub fn is_harmless(invocation: &Invocation) -> bool {
    let is_stream = |path: &Path| path == "-" || path == "/dev/stdout" || is_pipe(path);
    obstacle(invocation).is_none() && !invocation.output().is_some_and(is_stream)
}

fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo())
}

/// Whether the argument names an input that a second compile would use up, or not see.
fn names_a_stream(argument: &Argument) -> bool {
    let path = Path::new(argument.value.unwrap_or(OsStr::from_bytes(argument.text)));
    argument.text != b"-o" && (path == Path::new("/dev/stdin") || is_pipe(path))
}

/// Whether the argument brings in code that may do anything, and so must not run twice.
fn starts_a_stranger(argument: &Argument) -> bool {
    // Fedora builds everything with annobin, which writes only to the assembly.
    let plugin = argument.text.strip_prefix(b"-fplugin=");
    plugin.is_some_and(|plugin| memchr::memmem::find(plugin, b"annobin").is_none())
        || argument.text.starts_with(b"-fmodule-mapper=|")
}

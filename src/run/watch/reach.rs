//! Says why the library cannot be in a process.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use dropstat::toolchain::program;
use memchr::memmem;

/// What a program holds if it was linked with the library: the note of `src/gcc/ffi.rs`, or the
/// shared library's name.
const LINKED_SIGNS: [&str; 2] = ["dropstat.gcc", "libdropstat.so"];

#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    Cleared,
    /// It takes no preload, so it is recorded only if it [`is_linked`].
    Foreign,
    Unloadable,
    Monolith,
}

impl Obstacle {
    /// Of a process that started without our hearing of it.
    pub fn find(program: &Path, environment: &[u8]) -> Option<Self> {
        let value = |name: &str| {
            let mut entries = environment.split(|&byte| byte == 0);
            entries.find_map(|entry| entry.strip_prefix(name.as_bytes())).unwrap_or_default()
        };
        if value("DROPSTAT_DIR=").is_empty() {
            Some(Self::Cleared)
        } else if !takes_preloads(program) {
            Some(Self::Foreign)
        } else {
            // A loader that hides itself from another preload cuts its path off that entry.
            let was_mended = !value("DROPSTAT_ADDED=").is_empty();
            let is_listed = memmem::find(value("LD_PRELOAD="), b"libdropstat").is_some();
            (!was_mended && !is_listed).then_some(Self::Cleared)
        }
    }

    pub fn why(self) -> &'static str {
        match self {
            Self::Cleared => {
                "its environment was cleared or changed where dropstat could not put it right; \
                 compile it through `dropstat cc`"
            }
            Self::Foreign => {
                "its compiler is static, 32-bit, or built for musl or another CPU, so nothing can be \
                 loaded into it; see `dropstat doctor`"
            }
            Self::Unloadable => "the library could not be loaded into its compiler",
            Self::Monolith => {
                "its clang has LLVM linked in statically, which leaves no call to listen to; use one \
                 with a shared libclang-cpp, or report on its -ftime-trace files"
            }
        }
    }
}

/// A script is not blamed, nor is a file that we cannot read.
pub fn takes_preloads(program: &Path) -> bool {
    let mut start = [0; program::START_BYTES];
    let length = File::open(program).and_then(|file| file.read_at(&mut start, 0));
    program::takes_preloads(&start[..length.unwrap_or(0)])
}

/// Reads the whole program, which takes too long to do while watching.
pub fn is_linked(program: &Path) -> bool {
    let bytes = fs::read(program).unwrap_or_default();
    LINKED_SIGNS.iter().any(|sign| memmem::find(&bytes, sign.as_bytes()).is_some())
}

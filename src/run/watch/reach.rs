//! Says why the loader cannot be in a process.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::Endianness;
use object::elf::{ELFMAG, FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};

use crate::run::preload::platform::CPU;

const CLEARED: &str = "its environment was cleared or changed; compile it through `dropstat cc`";
const FOREIGN: &str = "its compiler is static, 32-bit, or built for musl or another CPU, so nothing \
    can be loaded into it; see `dropstat doctor`";

/// What a program holds if it was linked with the library: the note of `src/gcc/ffi.rs`, or the
/// shared library's name.
const LINKED_SIGNS: [&str; 2] = ["dropstat.gcc", "libdropstat.so"];

pub struct Obstacle {
    pub why: &'static str,
    /// Whether a compiler that [`is_linked`] would be recorded all the same.
    pub unless_linked: bool,
}

/// Whether each program takes a preload, so that none is read twice.
#[derive(Default)]
pub struct Reach(HashMap<PathBuf, bool>);

impl Reach {
    pub fn obstacle(&mut self, program: &Path, environment: &[u8]) -> Option<Obstacle> {
        let value = |name: &str| {
            let mut entries = environment.split(|&byte| byte == 0);
            entries.find_map(|entry| entry.strip_prefix(name.as_bytes())).unwrap_or_default()
        };
        let has_folder = !value("DROPSTAT_DIR=").is_empty();
        let why = if !has_folder || memmem::find(value("LD_PRELOAD="), b"libdropstat").is_none() {
            CLEARED
        } else if *self.0.entry(program.into()).or_insert_with(|| takes_preloads(program)) {
            return None;
        } else {
            FOREIGN
        };
        Some(Obstacle { why, unless_linked: has_folder })
    }
}

/// Whether it is a program for glibc's dynamic linker on our own CPU. A script is not blamed, nor is a file
/// that we cannot read.
fn takes_preloads(program: &Path) -> bool {
    let Ok(file) = File::open(program) else { return true };
    let mut magic = [0; 4];
    let is_elf = file.read_at(&mut magic, 0).is_ok() && magic == ELFMAG;
    !is_elf
        || dynamic_linker(&file).is_some_and(|it| memmem::find(it.as_bytes(), b"ld-musl").is_none())
}

/// The path of a program's dynamic linker, if the program is for our own CPU.
pub fn dynamic_linker(program: &File) -> Option<OsString> {
    let mut start = [0; 4096];
    program.read_at(&mut start, 0).ok()?;
    let header = FileHeader64::<Endianness>::parse(&start[..]).ok()?;
    let endian = header.endian().ok().filter(|&it| header.e_machine(it).0 == CPU.machine_64)?;
    let segments = header.program_headers(endian, &start[..]).ok()?;
    let path = *segments.iter().find(|segment| segment.p_type(endian) == PT_INTERP)?;
    program.read_at(&mut start, path.p_offset(endian)).ok()?;
    Some(OsStr::from_bytes(start.split(|&byte| byte == 0).next()?).into())
}

/// Reads the whole program, which takes too long to do while watching.
pub fn is_linked(program: &Path) -> bool {
    let bytes = fs::read(program).unwrap_or_default();
    LINKED_SIGNS.iter().any(|sign| memmem::find(&bytes, sign.as_bytes()).is_some())
}

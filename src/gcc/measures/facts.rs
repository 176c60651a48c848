//! What made a file: the compiler, its target and its options, and when it ran.

#![allow(unsafe_code)]

use std::ffi::c_char;
use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use super::events;
use crate::gcc::invocation::Invocation;
use crate::gcc::options;
use crate::gcc::unit::Unit;
use crate::record::{Writer, fact};
use crate::store::selection::Selection;
use crate::sys::process;

/// Writes what every file of the toolchain says.
pub fn write_unit(writer: &mut Writer, unit: &Unit) {
    writer.fact(fact::MEASURES, Selection::current().names().as_bytes());
    writer.fact(fact::ROOT, unit.root.as_os_str().as_bytes());
    writer.fact(fact::OUTPUT, &unit.output);
}

/// The same, with the times of a process that is about to end.
pub fn write_process(writer: &mut Writer, unit: &Unit, start: SystemTime) {
    write_unit(writer, unit);
    for (name, time) in [(fact::START, start), (fact::END, SystemTime::now())] {
        let nanoseconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        writer.fact(name, itoa::Buffer::new().format(nanoseconds).as_bytes());
    }
}

pub fn write_compiler(writer: &mut Writer, invocation: &Invocation) {
    writer.fact(fact::COMPILER, b"GCC");
    if let Some([version, target]) = from_banner().or_else(from_path) {
        writer.fact(fact::VERSION, version.as_bytes());
        writer.fact(fact::TARGET, target.as_bytes());
    }
    options::write(writer, invocation);
}

pub fn major_version() -> Option<u32> {
    let [version, _] = from_banner().or_else(from_path)?;
    version.split('.').next()?.parse().ok()
}

/// From what `-version` prints: `GNU C17 (Debian 12.2.0-14) version 12.2.0 (x86_64-linux-gnu)`.
fn from_banner() -> Option<[String; 2]> {
    type Print = unsafe extern "C" fn(*mut libc::FILE, *const c_char, bool);
    let mut banner = [0; 1024];
    // SAFETY: the signature is the one in the mangled name, and the stream ends before its buffer.
    unsafe {
        let print: Print = events::function(c"_Z13print_versionP8_IO_FILEPKcb")?;
        let stream = libc::fmemopen(banner.as_mut_ptr().cast(), banner.len(), c"w".as_ptr());
        if stream.is_null() {
            return None;
        }
        print(stream, c"".as_ptr(), false);
        libc::fclose(stream);
    }
    let line = String::from_utf8_lossy(&banner[..memchr::memchr(b'\n', &banner)?]);
    let (rest, target) = line.strip_suffix(')')?.rsplit_once(" (")?;
    let version = rest.rsplit_once(" version ")?.1.split(' ').next()?;
    Some([version.into(), target.into()])
}

/// From where it is installed: `gcc/x86_64-linux-gnu/12/cc1`.
fn from_path() -> Option<[String; 2]> {
    let mut folders = process::program_path().iter().rev().skip(1).map(|part| part.to_str());
    let [version, target, above] = [folders.next()??, folders.next()??, folders.next()??];
    above.starts_with("gcc").then(|| [version.into(), target.into()])
}

//! What made a file: the compiler, its target and its options, and when it ran.

#![allow(unsafe_code)]

use std::ffi::c_char;
use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use super::events;
use crate::gcc::invocation::{Argument, Invocation};
use crate::gcc::unit::Unit;
use crate::record::{Writer, fact};
use crate::store::selection::Selection;
use crate::sys::process;

/// The options that choose the code, by how they start.
const CHOOSE_CODE: [&str; 10] =
    ["-O", "-f", "-m", "-D", "-U", "-std", "--param", "-ansi", "-pg", "-gnat"];
/// Those among them that only ask for messages or side files, or that tie two steps together.
#[rustfmt::skip]
const LEAVE_CODE: &[&str] = &[
    "-fcallgraph-info", "-fcompare-debug", "-fdebug-", "-fdeps-", "-fdiagnostics-",
    "-fdirectives-only", "-fdump-", "-ffile-prefix-map", "-fintrinsic-modules-path",
    "-flinker-output", "-flto-incremental", "-fltrans", "-fmacro-prefix-map", "-fmax-errors",
    "-fmem-report", "-fmessage-length", "-fmodule-mapper", "-fno-diagnostics-", "-fopt-info", "-fpch-",
    "-fpre-include", "-fpreprocessed", "-fprofile-prefix-", "-frandom-seed", "-fresolution",
    "-fsave-optimization-record", "-fstack-usage", "-ftime-report", "-fverbose-asm",
    "-fworking-directory", "-fwpa", "-gnatO",
];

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
    let options: Vec<_> = invocation.parsed().filter_map(lasting_option).collect();
    writer.fact(fact::OPTIONS, &options.join(&b' '));
}

pub fn major_version() -> Option<u32> {
    let [version, _] = from_banner().or_else(from_path)?;
    version.split('.').next()?.parse().ok()
}

/// The option as it would be in any other folder, if it can change the code.
fn lasting_option(Argument { text, value }: Argument) -> Option<Vec<u8>> {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|it| text.starts_with(it.as_bytes()));
    if !is_among(&CHOOSE_CODE) || text[1] != b'D' && is_among(LEAVE_CODE) {
        return None;
    }
    let joint: &[u8] = if text == b"--param" { b"=" } else { b"" };
    let mut option = [text, joint, value.unwrap_or_default().as_bytes()].concat();
    match memchr::memchr(b'=', &option) {
        // The value is only a number of jobs.
        Some(at) if option.starts_with(b"-flto=") => option.truncate(at),
        Some(at) if option[at..].contains(&b'/') => {
            option.truncate(at);
            option.extend(b"=PATH");
        }
        _ => {}
    }
    Some(option)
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

//! The `memory` measure: the most that the compiler held at once.

use std::fs::File;
use std::io::Read;

use crate::record::{Combine, Measure, Writer};

pub const MEMORY: Measure = Measure {
    name: "memory",
    unit: "bytes",
    about: "the peaks of single compilers' resident memory",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "unit",
    keys: &[],
};

pub fn finish(writer: &mut Writer) {
    let Some(bytes) = peak_bytes() else {
        return writer.absent(MEMORY.name, "/proc is not mounted");
    };
    let memory = writer.measure(MEMORY);
    writer.row(memory, &[], bytes);
}

/// The peak since `exec`. That of `getrusage` starts from the process that this one was forked
/// from. It allocates nothing.
pub fn peak_bytes() -> Option<i64> {
    const LABEL: &[u8] = b"\nVmHWM:";
    // A long list of groups comes before it.
    let mut status = [0; 8192];
    let length = File::open("/proc/self/status").ok()?.read(&mut status).ok()?;
    let rest = &status[memchr::memmem::find(&status[..length], LABEL)? + LABEL.len()..length];
    let kibibytes = rest.trim_ascii_start().split(|&byte| byte == b' ').next()?;
    Some(str::from_utf8(kibibytes).ok()?.parse::<i64>().ok()? * 1024)
}

//! Takes the `memory` measure: the most that the compiler held at once.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::measure::memory::MEMORY;
use crate::record::Writer;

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
    const LINE_BYTES: usize = 64;
    let (file, mut piece) = (File::open("/proc/self/status").ok()?, [0; 4096]);
    // A list of groups, of any length, comes before it.
    let mut start = 0;
    let rest = loop {
        let length = file.read_at(&mut piece, start).ok().filter(|&it| it > LINE_BYTES)?;
        match memchr::memmem::find(&piece[..length - LINE_BYTES / 2], LABEL) {
            Some(at) => break &piece[at + LABEL.len()..length],
            None => start += (length - LINE_BYTES) as u64,
        }
    };
    let kibibytes = rest.trim_ascii_start().split(|&byte| byte == b' ').next()?;
    Some(str::from_utf8(kibibytes).ok()?.parse::<i64>().ok()? * 1024)
}

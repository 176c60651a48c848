//! How many partitions a link has, when GCC's cache of them may keep some from being compiled.
//!
//! `run` names those as missing. Turning the cache off would change the program, since debug
//! information holds the option.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::record::Writer;
use crate::toolchain::invocation::Invocation;

pub fn finish(writer: &mut Writer, invocation: &Invocation) {
    if !invocation.has_prefix("-flto-incremental=") {
        return;
    }
    let list = invocation.parsed().find_map(|it| it.text.strip_prefix(b"-fltrans-output-list="));
    if let Some(list) = list.and_then(|file| fs::read(OsStr::from_bytes(file)).ok()) {
        // Each partition has a line with its size, and one with its file.
        let files = list.split(|&byte| byte == b'\n').filter(|line| line.ends_with(b".o"));
        writer.fact("partitions", itoa::Buffer::new().format(files.count()).as_bytes());
    }
}

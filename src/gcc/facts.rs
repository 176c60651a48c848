//! What made a file: the compiler, its target and its options, and when it ran.

use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::gcc::host::Version;
use crate::gcc::invocation::Invocation;
use crate::gcc::options;
use crate::gcc::unit::Unit;
use crate::record::{Writer, fact};
use crate::store::selection::Selection;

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
    if let Some(Version { text, target, .. }) = Version::current() {
        writer.fact(fact::VERSION, text.as_bytes());
        writer.fact(fact::TARGET, target.as_bytes());
    }
    options::write(writer, invocation, Unit::current(invocation));
}

//! What every job's file says: what it is of, which measures were on, and when it ran.

use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::record::{Origin, Writer, fact};
use crate::store::selection::Selection;
use crate::store::ticket;
use crate::unit::Unit;

pub fn write_unit(writer: &mut Writer, unit: &Unit, measures: &Selection) {
    writer.fact(fact::MEASURES, measures.names().as_bytes());
    if ticket::is_wanted() {
        writer.fact(fact::LAUNCHER, b"");
    }
    for (name, value) in
        [(fact::ROOT, unit.root.as_os_str().as_bytes()), (fact::OUTPUT, &unit.output)]
    {
        if !value.is_empty() {
            writer.fact(name, value);
        }
    }
}

/// For a job that is about to end.
pub fn write_times(writer: &mut Writer, start: SystemTime) {
    for (name, time) in [(fact::START, start), (fact::END, SystemTime::now())] {
        let nanoseconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        writer.fact(name, itoa::Buffer::new().format(nanoseconds).as_bytes());
    }
}

/// Starts a file about the object of a unit, apart from the assembler's run.
pub fn object_writer(unit: &Unit) -> Writer {
    let mut writer = Writer::new(Origin { host: b"as", program: b"", route: b"" });
    writer.unit(&unit.name);
    write_unit(&mut writer, unit, &Selection::current());
    writer
}

//! clang's `-ftime-trace` JSON, as the `cpu` measure.

mod event;
mod headers;
mod spans;
mod sweep;

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use dropstat::measure::cpu;
use dropstat::record::{Key, KeyKind, Measure, Record, fact};

use super::output::Output;
use super::{Error, build_folder};

const CPU: Measure = Measure {
    about: "wall-clock times from clang's -ftime-trace",
    keys: &[
        Key::new("phase", KeyKind::Text),
        Key::new("header", KeyKind::Chain),
        Key::new("template", KeyKind::Chain),
        Key::new("function", KeyKind::Symbol),
        Key::new("pass", KeyKind::Text),
    ],
    ..cpu::CPU
};

pub fn starts_trace(text: &[u8]) -> bool {
    // What `dropstat export` wrote may lie among clang's traces.
    let is_ours = text.starts_with(br#"{"otherData":{"writer":"dropstat""#);
    text.starts_with(b"{") && text.contains_str(r#""traceEvents""#) && !is_ours
}

pub fn read(
    input: impl Read,
    path: Option<&Path>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut output = Output::of_measure(b"clang", CPU, visit);
    let trace = spans::read(input, &mut output)?;
    let headers = headers::names(&trace.headers, path, unit, &trace.module);
    let headers = Vec::from_iter(headers.iter().map(|it| output.text(it.as_os_str().as_bytes())));
    // A trace names its source only in passing, and in full. The extension is all that we need.
    let mut unit = build_folder::source_of(unit, ".json");
    if let Some((stem, extension)) = trace.module.rsplit_once('.')
        && unit.rsplit_str("/").next() == stem.rsplit('/').next().map(str::as_bytes)
    {
        unit.extend([b".", extension.as_bytes()].concat());
    }
    output.unit(&unit);
    output.fact(fact::COMPILER, b"clang");
    if let Some(epoch) = trace.epoch {
        for (name, time) in [(fact::START, trace.compile.start), (fact::END, trace.compile.end)] {
            output.fact(name, (epoch + time).to_string().as_bytes());
        }
    }
    sweep::write_rows(trace, &unit, &headers, &mut output);
    Ok(())
}

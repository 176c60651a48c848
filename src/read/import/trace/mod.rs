//! clang's `-ftime-trace` JSON, as the `cpu` measure.

mod headers;

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use dropstat::measure::cpu;
use dropstat::measure::trace::{self, Event, Names, Trace, nanoseconds};
use dropstat::record::{Field, FrameId, Key, KeyKind, Measure, Record, TextId, fact};
use serde::de::IgnoredAny;

use super::json::{Stream, prefix};
use super::output::{ONLY_MEASURE, Output};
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
    let (mut trace, epoch) = read_events(input, &mut output)?;
    // Many programs write this format.
    let compile = trace.compile.clone().ok_or(Error::Foreign)?;
    if trace.has_open_events() {
        return Err(Error::Invalid("an event begins and never ends".into()));
    }
    let headers = headers::names(&trace.take_headers(), path, unit, &trace.module);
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
    if let Some(epoch) = epoch {
        for (name, time) in [(fact::START, compile.start), (fact::END, compile.end)] {
            output.fact(name, (epoch + time).to_string().as_bytes());
        }
    }
    for row in trace::rows(trace, compile, &unit, &headers, &mut output) {
        let fields = [
            Field::Text(output.text(row.phase.name().as_bytes())),
            Field::Chain(row.header),
            Field::Chain(row.template),
            Field::Text(row.function),
            Field::Text(row.pass),
        ];
        output.row(ONLY_MEASURE, &fields, row.nanoseconds as i64);
    }
    Ok(())
}

/// With the time since 1970 from which the trace's times count.
fn read_events(input: impl Read, names: &mut impl Names) -> Result<(Trace, Option<u64>), Error> {
    let (mut trace, mut epoch) = (Trace::default(), None);
    Stream::new(input).document(|stream, key| match key {
        "traceEvents" => stream.list(*b"[]", |stream| {
            let added = stream.value(|text| {
                Event::prefix(text).map(|(event, length)| (trace.add(&event, names), length))
            })?;
            added.map_err(|fault| stream.fault(fault))
        }),
        "beginningOfTime" => {
            let time = nanoseconds(stream.value(|text| prefix(text))?);
            epoch = Some(time.map_err(|fault| stream.fault(fault))?);
            Ok(())
        }
        _ => stream.value(|text| prefix(text)).map(|IgnoredAny| ()),
    })?;
    Ok((trace, epoch))
}

impl<F: FnMut(Record)> Names for Output<F> {
    fn text(&mut self, text: &[u8]) -> TextId {
        Output::text(self, text)
    }

    fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        Output::frame(self, parent, name)
    }
}

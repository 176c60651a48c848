//! Reads a trace's events, and keeps of each only its times, its kind and the id of its name.

use std::io::Read;
use std::ops::Range;

use dropstat::measure::cpu::Phase;
use dropstat::record::{Interner, Record, TextId};
use serde::de::IgnoredAny;

use super::super::Error;
use super::super::json::{Stream, prefix};
use super::super::output::Output;
use super::event::Event;

/// In microseconds: the year 2096. Two such times still fit 63 bits as nanoseconds.
const LATEST: f64 = 4e15;

pub struct Trace {
    /// In the order in which they ended.
    pub spans: Vec<Span>,
    /// Like all times here, in nanoseconds.
    pub compile: Range<u64>,
    /// The time since 1970 from which the others count.
    pub epoch: Option<u64>,
    /// The source file, if an event named it.
    pub module: String,
    pub headers: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    pub work: Work,
}

#[derive(Clone, Copy)]
pub enum Work {
    Phase(Phase),
    /// By its place in [`Trace::headers`].
    Header(u32),
    Template(TextId),
    /// The whole of the back end, or a phase of it.
    BackEnd(Phase),
    /// Means something only in the back end. Either name may be empty.
    Pass {
        name: TextId,
        function: TextId,
    },
}

/// A trace that holds no compile is [`Error::Foreign`]: many programs write this format.
pub fn read(input: impl Read, output: &mut Output<impl FnMut(Record)>) -> Result<Trace, Error> {
    let mut events = Events::default();
    let mut epoch = None;
    Stream::new(input).document(|stream, key| match key {
        "traceEvents" => stream.list(*b"[]", |stream| {
            let added = stream.value(|text| {
                Event::prefix(text).map(|(event, length)| (events.add(&event, output), length))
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
    let Events { spans, open, compile, module, headers } = events;
    let compile = compile.ok_or(Error::Foreign)?;
    if !open.is_empty() {
        return Err(Error::Invalid("an event begins and never ends".into()));
    }
    Ok(Trace { spans, compile, epoch, module, headers: headers.into_keys() })
}

#[derive(Default)]
struct Events {
    spans: Vec<Span>,
    /// The start of each event whose end is still to come.
    open: Vec<(u64, Option<Work>)>,
    compile: Option<Range<u64>>,
    module: String,
    headers: Interner<String>,
}

impl Events {
    fn add(
        &mut self,
        event: &Event,
        output: &mut Output<impl FnMut(Record)>,
    ) -> Result<(), &'static str> {
        let time = nanoseconds(event.ts)?;
        let (start, end, work) = match event.ph {
            'X' => (time, time + nanoseconds(event.dur)?, work(event, &mut self.headers, output)),
            'b' | 'B' => {
                self.open.push((time, work(event, &mut self.headers, output)));
                return Ok(());
            }
            'e' | 'E' => {
                let (start, work) = self.open.pop().ok_or("an event ends that never began")?;
                (start, time, work)
            }
            _ => return Ok(()),
        };
        match &*event.name {
            "ExecuteCompiler" => self.compile = Some(start..end),
            // The total is written even when the event itself is too short to be.
            "Total ExecuteCompiler" if self.compile.is_none() => self.compile = Some(start..end),
            "OptModule" => event.args.detail.as_ref().clone_into(&mut self.module),
            _ => {}
        }
        self.spans.extend(work.filter(|_| start < end).map(|work| Span { start, end, work }));
        Ok(())
    }
}

fn nanoseconds(microseconds: f64) -> Result<u64, &'static str> {
    if !(0.0..LATEST).contains(&microseconds) {
        return Err("a time is out of range");
    }
    let whole = microseconds as u64;
    Ok(whole * 1000 + ((microseconds - whole as f64) * 1000.0 + 0.5) as u64)
}

/// `None` is for an event that says no more than the one around it.
fn work(
    event: &Event,
    headers: &mut Interner<String>,
    output: &mut Output<impl FnMut(Record)>,
) -> Option<Work> {
    let (name, detail) = (&*event.name, &*event.args.detail);
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let none = TextId::default();
    Some(match name {
        "Source" => Work::Header(headers.intern(detail).0),
        "InstantiateClass" | "InstantiateFunction" => {
            Work::Template(output.text(detail.as_bytes()))
        }
        "Frontend" => Work::Phase(Phase::Parsing),
        "PerformPendingInstantiations" | "CheckConstraintSatisfaction" => {
            Work::Phase(Phase::Instantiation)
        }
        "CodeGen Function" => Work::Phase(Phase::CodeGeneration),
        "Backend" | "Optimizer" => Work::BackEnd(Phase::Optimisation),
        "CodeGenPasses" => Work::BackEnd(Phase::CodeGeneration),
        "RunPass" | "RunLoopPass" => {
            Work::Pass { name: output.text(detail.as_bytes()), function: none }
        }
        "OptFunction" => Work::Pass { name: none, function: output.text(detail.as_bytes()) },
        "ExecuteCompiler" | "OptModule" | "PerFunctionPasses" | "PerModulePasses" => return None,
        "DebugType" | "DebugFunction" | "DebugGlobalVariable" | "DebugConstGlobalVariable" => {
            Work::Phase(Phase::DebugInformation)
        }
        _ if starts(&["Parse", "Total "]) => return None,
        _ if starts(&["Evaluate", "isIntegerConstant", "isPotentialConstant"]) => {
            Work::Phase(Phase::ConstantEvaluation)
        }
        // The optimiser names an event after its pass.
        _ => {
            let only_runs_others = name.starts_with("PassManager<")
                || ["Adaptor", "RepeatedPass", "InlinerWrapperPass"]
                    .iter()
                    .any(|end| name.ends_with(end));
            let name = if only_runs_others { none } else { output.text(name.as_bytes()) };
            Work::Pass { name, function: output.text(function_in(detail).as_bytes()) }
        }
    })
}

/// A pass works on a function, a loop, a module, or a list of functions that call each other.
fn function_in(detail: &str) -> &str {
    let name = detail.strip_prefix('(').and_then(|list| list.strip_suffix(')')).unwrap_or(detail);
    let is_word =
        |word: &str| word.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '$'));
    let is_symbol = match name.split_once('.') {
        _ if name.starts_with("_Z") => !name.contains(' '),
        // A clone's name ends in a number, and a module's does not.
        Some((stem, suffix)) => is_word(stem) && suffix.ends_with(|it: char| it.is_ascii_digit()),
        None => is_word(name),
    };
    if is_symbol { name } else { "" }
}

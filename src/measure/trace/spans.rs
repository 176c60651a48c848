//! Keeps of each event of a trace only its times, its kind and the id of its name.

use std::ops::Range;

use super::Names;
use super::event::Event;
use crate::measure::cpu::Phase;
use crate::record::{Interner, TextId};

/// In microseconds: the year 2096. Two such times still fit 63 bits as nanoseconds.
const LATEST: f64 = 4e15;

#[derive(Default)]
pub struct Trace {
    /// In the order in which they ended.
    pub(super) spans: Vec<Span>,
    /// The start of each event whose end is still to come.
    open: Vec<(u64, Option<Work>)>,
    /// Like all times here, in nanoseconds. Only a compile's own trace has it.
    pub compile: Option<Range<u64>>,
    /// The source file, if an event named it.
    pub module: String,
    headers: Interner<String>,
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
    /// By its place in [`Trace::take_headers`].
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

impl Trace {
    pub fn has_open_events(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn last_end(&self) -> u64 {
        self.spans.iter().map(|span| span.end).max().unwrap_or(0)
    }

    /// As clang spells them.
    pub fn take_headers(&mut self) -> Vec<String> {
        std::mem::take(&mut self.headers).into_keys()
    }

    pub fn add(&mut self, event: &Event, output: &mut impl Names) -> Result<(), &'static str> {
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
            "OptModule" => event.detail.as_ref().clone_into(&mut self.module),
            _ => {}
        }
        self.spans.extend(work.filter(|_| start < end).map(|work| Span { start, end, work }));
        Ok(())
    }
}

pub fn nanoseconds(microseconds: f64) -> Result<u64, &'static str> {
    if !(0.0..LATEST).contains(&microseconds) {
        return Err("a time is out of range");
    }
    let whole = microseconds as u64;
    Ok(whole * 1000 + ((microseconds - whole as f64) * 1000.0 + 0.5) as u64)
}

/// `None` is for an event that says no more than the one around it.
fn work(event: &Event, headers: &mut Interner<String>, output: &mut impl Names) -> Option<Work> {
    let (name, detail) = (&*event.name, &*event.detail);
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

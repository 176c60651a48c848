//! Walks through a compile in time, and gives each moment to what was then being done.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::Names;
use super::spans::{Span, Trace, Work};
use crate::measure::cpu::Phase;
use crate::record::{FrameId, TextId};

#[derive(Default)]
pub struct Row {
    pub phase: Phase,
    pub header: FrameId,
    pub template: FrameId,
    pub function: TextId,
    pub pass: TextId,
    pub nanoseconds: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Doing {
    phase: Phase,
    in_back_end: bool,
    template: FrameId,
    function: TextId,
    pass: TextId,
}

#[derive(Default)]
struct Sweep {
    now: u64,
    /// What is done outside every span.
    idle: Doing,
    main_file: FrameId,
    /// The open spans by their ends, outermost first. Headers are apart, because the parser looks
    /// ahead: a header may begin inside a declaration and outlast it.
    headers: Vec<(u64, FrameId)>,
    others: Vec<(u64, Doing)>,
    /// Each row's place in `rows`, which keeps their order the same in every run.
    places: HashMap<(FrameId, Doing), usize>,
    rows: Vec<((FrameId, Doing), u64)>,
}

/// The rows add up to the length of the compile.
pub fn rows(
    trace: Trace,
    compile: Range<u64>,
    main_file: &[u8],
    headers: &[TextId],
    output: &mut impl Names,
) -> Vec<Row> {
    let mut spans = trace.spans;
    // Of two spans with the same times, the outer one was written later.
    spans.reverse();
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    let main_file = output.text(main_file);
    let main_file = output.frame(FrameId::default(), main_file);
    let idle = Doing { phase: Phase::StartUp, ..Doing::default() };
    let mut sweep = Sweep { now: compile.start, idle, main_file, ..Sweep::default() };
    for span in spans.into_iter().take_while(|span| span.start < compile.end) {
        sweep.advance(span.start);
        sweep.enter(span, headers, output);
    }
    sweep.advance(compile.end);
    let row = |((header, Doing { phase, template, function, pass, .. }), nanoseconds)| Row {
        phase,
        header,
        template,
        function,
        pass,
        nanoseconds,
    };
    sweep.rows.into_iter().map(row).collect()
}

impl Sweep {
    fn doing(&self) -> Doing {
        self.others.last().map_or(self.idle, |&(_, doing)| doing)
    }

    fn header(&self) -> Option<FrameId> {
        self.headers.last().map(|&(_, header)| header)
    }

    fn enter(&mut self, Span { end, work, .. }: Span, headers: &[TextId], output: &mut impl Names) {
        let mut doing = self.doing();
        let or = |first: TextId, second| if first == TextId::default() { second } else { first };
        match work {
            Work::Header(index) => {
                let name = headers[index as usize];
                let header = output.frame(self.header().unwrap_or(self.main_file), name);
                return self.headers.push((end, header));
            }
            Work::Phase(phase) => doing.phase = phase,
            Work::Template(name) => {
                doing.phase = Phase::Instantiation;
                doing.template = output.frame(doing.template, name);
            }
            Work::BackEnd(phase) => doing = Doing { phase, in_back_end: true, ..Doing::default() },
            Work::Pass { name, function } if doing.in_back_end => {
                doing.pass = or(name, doing.pass);
                // Inside a function, a pass may name a loop or a callee.
                doing.function = or(doing.function, function);
            }
            Work::Pass { .. } => return,
        }
        self.idle.phase = Phase::Other;
        self.others.push((end, doing));
    }

    fn advance(&mut self, time: u64) {
        loop {
            while self.headers.pop_if(|(end, _)| *end <= self.now).is_some() {}
            while self.others.pop_if(|(end, _)| *end <= self.now).is_some() {}
            if self.now >= time {
                return;
            }
            let ends = [self.headers.last().map(|it| it.0), self.others.last().map(|it| it.0)];
            let until = ends.into_iter().flatten().fold(time, u64::min);
            let doing = self.doing();
            let outside_headers =
                if doing.phase == Phase::Parsing { self.main_file } else { FrameId::default() };
            let key = (self.header().unwrap_or(outside_headers), doing);
            let place = *self.places.entry(key).or_insert_with(|| {
                self.rows.push((key, 0));
                self.rows.len() - 1
            });
            self.rows[place].1 += until - self.now;
            self.now = until;
        }
    }
}

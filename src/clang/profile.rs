//! The `cpu` measure of a compile, from LLVM's time profiler.

use std::fs;

use super::llvm::{self, Profiler};
use super::ticks;
use crate::job::directives::HeaderNames;
use crate::measure::cpu::{CPU, Phase};
use crate::measure::trace::{self, Event, Row, Trace};
use crate::record::{Field, FrameId, Measure, TextId, Writer};
use crate::sys::clock::cpu_time_of_process;
use crate::sys::files::Scratch;

/// What `-ftime-trace` leaves out by default.
const USUAL_GRAIN: u64 = 500_000;

pub struct Profile {
    /// `None` if this LLVM has none that we know.
    profiler: Option<Profiler>,
    is_users: bool,
    /// The process's CPU time before the compile, and after it.
    start_up: u64,
    end: u64,
    period: Option<u64>,
}

impl Profile {
    /// A compile that may wait for another's modules must keep the real clock, for its timeouts.
    pub fn start(may_wait: bool) -> Self {
        let profiler = Profiler::find();
        let is_users = profiler.as_ref().is_some_and(Profiler::is_on);
        match profiler.as_ref().filter(|_| !is_users) {
            Some(profiler) if may_wait => profiler.start((USUAL_GRAIN / 1000) as u32),
            Some(profiler) => {
                profiler.replace_clock(ticks::now);
                ticks::start();
                profiler.start(1);
            }
            None => {}
        }
        Self { profiler, is_users, start_up: cpu_time_of_process(), end: 0, period: None }
    }

    /// Returns whether the trace is the user's own, which is whole only once clang has written it.
    pub fn stop(&mut self) -> bool {
        (self.end, self.period) = (cpu_time_of_process(), ticks::stop());
        self.is_users
    }

    /// The rows add up to the CPU time of the process.
    pub fn write(&self, writer: &mut Writer, unit: &[u8]) {
        let period = self.period.unwrap_or(USUAL_GRAIN);
        let cpu = writer.measure(Measure { sampling_period: period, ..CPU });
        let mut rows = self.rows(writer, unit).unwrap_or_default();
        let (compiling, traced) =
            (self.end - self.start_up, rows.iter().map(|it| it.nanoseconds).sum());
        // By the real clock, a trace also holds the time that other processes took.
        let scale = (compiling as f64 / u64::max(traced, 1) as f64).min(1.0);
        rows.iter_mut().for_each(|row| row.nanoseconds = (row.nanoseconds as f64 * scale) as u64);
        let rest = compiling.saturating_sub(traced);
        // Each sample takes the time before it, which leaves up to a period over.
        let whole = [
            (Phase::StartUp, self.start_up + rest.min(period)),
            (Phase::Other, rest.saturating_sub(period)),
        ];
        rows.extend(whole.map(|(phase, nanoseconds)| Row { phase, nanoseconds, ..Row::default() }));
        for row in rows.iter().filter(|row| row.nanoseconds > 0) {
            let fields = [
                Field::Text(writer.text(row.phase.name().as_bytes())),
                Field::Chain(row.header),
                Field::Chain(row.template),
                Field::Text(TextId::default()),
                Field::Text(row.function),
                Field::Text(row.pass),
                Field::Chain(FrameId::default()),
            ];
            writer.row(cpu, &fields, row.nanoseconds as i64);
        }
    }

    fn rows(&self, writer: &mut Writer, unit: &[u8]) -> Option<Vec<Row>> {
        let (profiler, file) = (self.profiler.as_ref().filter(|it| it.is_on())?, Scratch::new()?);
        profiler.write(file.path());
        let text = fs::read(file.path()).ok()?;
        let mut trace = Trace::default();
        let mut rest = &text[memchr::memchr(b'[', &text)?..];
        while let [b'[' | b',', next @ ..] = rest {
            let (event, length) = Event::prefix(next).ok()?;
            trace.add(&event, writer).ok()?;
            rest = &next[length..];
        }
        let mut names = HeaderNames::default();
        let name = |header: &String| writer.text(&names.of(header.as_bytes()));
        let headers = Vec::from_iter(trace.take_headers().iter().map(name));
        let extent = 0..trace.last_end();
        Some(trace::rows(trace, extent, unit, &headers, writer))
    }
}

/// If ours were still on, clang would write a trace of its own.
impl Drop for Profile {
    fn drop(&mut self) {
        ticks::stop();
        if !self.is_users && self.profiler.is_some() {
            llvm::clean_up_profiler();
        }
    }
}

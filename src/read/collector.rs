//! How a question listens to the input. Any number of them share one reading.

use dropstat::record::{Effort, Timing};

use super::Sum;
use super::cursor::{Cursor, Measure, Pass};
use super::declaration::Fields;
use super::depth::Assumptions;
use super::includes::Pace;
use super::inventory::is_probe;
use crate::names::label::Label;

/// Gathers what all the files hold, from several threads at once.
pub trait Collector: Sync {
    fn start(&self) -> Box<dyn Accumulator + '_>;
}

/// Collects what one process left.
pub trait Accumulator {
    /// Hears of each measure in turn. To get its rows, returns the fields that it will read.
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields>;

    /// `measure` is a place among those declared. A chain is the number of its frame. A field that
    /// nobody asked for is empty. Only the unit is sure to have passed the filter. A row of `depth`
    /// has its path after its fields.
    fn row(&mut self, cursor: &Cursor, measure: usize, fields: &[Label], value: Sum);

    /// These come only if [`Needs::events`] asks for them.
    fn event(&mut self, _: &Cursor, _: Event) {}

    /// Comes only once the whole file has proved sound. `number` is the same on every run.
    fn finish(self: Box<Self>, number: usize, cursor: &Cursor);
}

/// What a reading must do besides giving rows.
#[derive(Clone, Copy, Default)]
pub struct Needs<'a> {
    /// The measures for which a folder is also searched for compilers' own files, such as objects.
    pub measures: &'a [&'a str],
    pub events: bool,
    /// Leaves symbols mangled.
    pub symbols: bool,
    /// Leaves out the sizes of what has no symbol, as early releases did.
    pub only_symbols: bool,
    /// What the user knows of calls, if `depth` is among the measures.
    pub calls: Option<&'a Assumptions>,
    /// Keeps the graphs of includes, even if no measure of them is asked for.
    pub includes: bool,
    /// That of the build that this one is compared with.
    pub pace: Option<Pace>,
}

/// One run of a pass or one call, which a sum would hide. Its unit and function passed the filter.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// Its pass may not have passed, as any run tells the function's size.
    Timing {
        pass: Pass,
        timing: Timing,
        effort: Option<Effort>,
    },
    /// Names the columns of the samples that follow.
    SampleColumns {
        metrics: &'a [&'a [u8]],
        sizes: &'a [&'a [u8]],
    },
    Sample {
        metrics: &'a [i64],
        sizes: &'a [i64],
    },
}

/// Gives the rows of probes to one collector, and the rest to another.
pub struct ProbesApart<'a> {
    pub probes: &'a dyn Collector,
    pub rest: &'a dyn Collector,
}

struct Parted<'a> {
    rest: Box<dyn Accumulator + 'a>,
    /// Most processes are no probes, so it starts only when it has something to hear.
    probes: Option<Box<dyn Accumulator + 'a>>,
    of_probes: &'a dyn Collector,
}

impl Collector for ProbesApart<'_> {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Parted { rest: self.rest.start(), probes: None, of_probes: self.probes })
    }
}

/// Starts an accumulator, and tells it of the measures that have been declared so far.
fn start_late<'a>(collector: &'a dyn Collector, cursor: &Cursor) -> Box<dyn Accumulator + 'a> {
    let mut late = collector.start();
    cursor.measures.iter().for_each(|measure| _ = late.declare(cursor, measure));
    late
}

impl Accumulator for Parted<'_> {
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields> {
        let all = self.probes.iter_mut().chain([&mut self.rest]);
        all.filter_map(|it| it.declare(cursor, measure)).reduce(Fields::union)
    }

    fn row(&mut self, cursor: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        let listener = match cursor.is_in_probe {
            true => self.probes.get_or_insert_with(|| start_late(self.of_probes, cursor)),
            false => &mut self.rest,
        };
        listener.row(cursor, measure, fields, value);
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        let units = &cursor.process().units;
        let has = |probes| units.is_empty() || units.iter().any(|&it| is_probe(it) == probes);
        let Self { rest, probes, of_probes } = *self;
        if has(true) {
            probes.unwrap_or_else(|| start_late(of_probes, cursor)).finish(number, cursor);
        }
        if has(false) {
            rest.finish(number, cursor);
        }
    }
}

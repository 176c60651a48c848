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

/// Lets a collector hear only the probes, or only the rest.
pub struct OnlyProbes<T>(pub bool, pub T);

impl Collector for OnlyProbes<&dyn Collector> {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(OnlyProbes(self.0, self.1.start()))
    }
}

impl Accumulator for OnlyProbes<Box<dyn Accumulator + '_>> {
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields> {
        self.1.declare(cursor, measure)
    }

    fn row(&mut self, cursor: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        if cursor.is_in_probe == self.0 {
            self.1.row(cursor, measure, fields, value);
        }
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        let Self(wants_probes, inner) = *self;
        let units = &cursor.process().units;
        if units.is_empty() || units.iter().any(|&unit| is_probe(unit) == wants_probes) {
            inner.finish(number, cursor);
        }
    }
}

//! The work of the front end, by header and template.

use std::mem::take;
use std::ops::Range;

use super::super::containers::Table;
use super::super::lines::{LineTable, Map};
use super::super::observer::Observer;
use super::super::peek::Peek;
use super::super::phase;
use super::super::profile::Activity;
use super::arrays::Arrays;
use super::gauge::{self, Reading};
use super::terms::{Stretch, Terms};
use super::{Context, LEAST_NAMED, trusting};
use crate::measure::cpu::Phase;
use crate::record::FrameId;

/// After this many operations in a row, it is worth asking which call is being evaluated.
pub const LONG_EVALUATION: u64 = 1024;

const PHASES: [Phase; 4] =
    [Phase::Preprocessing, Phase::Parsing, Phase::Instantiation, Phase::ConstantEvaluation];
const PREPROCESSING: usize = 0;
const PARSING: usize = 1;
const INSTANTIATION: usize = 2;
const EVALUATION: usize = 3;

pub struct Source {
    /// What each byte of the text that is now being read is part of.
    reading: Stretch,
    /// C++ reads the whole unit before it parses any of it.
    has_read_all: bool,
    /// The line table, how many of its maps have been charged, and the file that the rest are of.
    read: (usize, Map, FrameId),
    /// Once it has, any location from here on is a macro's, or stands for a range.
    end_of_files: u64,
    /// The latest locations that were looked up, and their file.
    known: (Range<u64>, FrameId),
    /// By frame, the work of each of [`PHASES`] that has no other key.
    headers: Vec<[u64; PHASES.len()]>,
    /// How many tokens have been charged: from files, and from macros.
    tokens: [u64; 2],
    /// The short ones that no other was around, by the template that set them off and by header.
    short: Table<(usize, FrameId), Short>,
}

#[derive(Clone, Copy, Default)]
struct Short {
    work: u64,
    /// What set them off, or 0 once they are of several instances.
    subject: usize,
    /// The row for all of the template's, once they have earned one.
    row: Option<Activity>,
}

impl Source {
    pub fn new(observer: &Observer) -> Self {
        let (compiler, peek) = (&observer.compiler, &trusting());
        let reading = match () {
            _ if compiler.is_cplusplus() => Stretch::Lexing,
            _ if compiler.has_preprocessor() => Stretch::Reading,
            _ => Stretch::Parsing,
        };
        let main = if compiler.has_preprocessor() { observer.headers.main } else { FrameId(0) };
        Self {
            reading,
            has_read_all: false,
            end_of_files: 0,
            read: (compiler.lines(peek).address, 0, main),
            known: (0..0, main),
            headers: Vec::new(),
            tokens: tokens(compiler.lines(peek)),
            short: Table::default(),
        }
    }

    pub fn change_file(&mut self, context: &mut Context) {
        let peek = &trusting();
        let Observer { compiler, headers, .. } = &mut *context.observer;
        let table = compiler.lines(peek);
        let Some(latest) = table.latest().filter(|_| !self.has_read_all) else { return };
        let next = headers.frame(table, context.profile, latest).unwrap_or(self.read.2);
        let arrays = &mut context.account.arrays;
        self.end_reading(table, latest, arrays);
        self.read.2 = next;
    }

    /// Charges the maps before this one.
    fn end_reading(&mut self, table: LineTable, end: Map, arrays: &mut Arrays) {
        let tokens = tokens(table);
        // A precompiled header brings a table of its own, and nobody reads those lines.
        let (first, before) =
            if self.read.0 == table.address { (self.read.1, self.tokens) } else { (end, tokens) };
        (self.read.0, self.read.1, self.tokens) = (table.address, end, tokens);
        let lines = (first..end).filter_map(|map| table.lines_in(map)).sum();
        let [tokens, expanded] = [0, 1].map(|it| tokens[it].saturating_sub(before[it]));
        let terms = Terms { lines, tokens, expanded, ..arrays.left_out(gauge::read().take()) };
        let (whole, of_text) = (
            self.reading.work(terms),
            self.reading.estimate(Terms { bytes: 0, tokens: 0, ..terms }),
        );
        let rest = if self.reading == Stretch::Lexing { PREPROCESSING } else { PARSING };
        let sums = self.header(self.read.2);
        sums[PREPROCESSING] += of_text;
        sums[rest] += whole - of_text;
    }

    #[cold]
    fn read_rest(&mut self, context: &mut Context) {
        let peek = &trusting();
        let table = context.observer.compiler.lines(peek);
        self.end_reading(table, table.count(), &mut context.account.arrays);
        self.has_read_all = true;
        self.end_of_files =
            table.latest().and_then(|map| table.locations_in(map)).map_or(0, |it| it.end);
    }

    #[inline]
    pub fn end_declaration(&mut self, context: &mut Context) {
        if !self.has_read_all {
            return self.read_rest(context);
        }
        let terms = context.account.arrays.left_out(gauge::read().take());
        let (work, evaluation) =
            (Stretch::Parsing.work(terms), Stretch::Parsing.estimate(Terms { bytes: 0, ..terms }));
        let location = context.observer.compiler.parser_location(&trusting());
        let header = match location {
            // A macro is nearly always used in the file of the declaration before, and is slow to trace.
            Some(location) if location >= self.end_of_files => self.known.1,
            Some(location) => self.header_at(location, context),
            None => FrameId(0),
        };
        let sums = self.header(header);
        sums[PARSING] += work - evaluation;
        sums[EVALUATION] += evaluation;
    }

    /// `own` is what was counted in it, less what has rows already.
    pub fn end_instantiation(&mut self, context: &mut Context, own: Reading, subject: usize) {
        let work = Stretch::Instantiation.work(context.account.arrays.left_out(own.take()));
        if work >= LEAST_NAMED {
            let activity = context.observer.instantiation_of(context.profile, subject);
            context.account.add(activity, work);
        } else {
            self.add_short(context, subject, work);
        }
    }

    fn add_short(&mut self, context: &mut Context, subject: usize, work: u64) -> Option<()> {
        let (peek, compiler) = (&trusting(), &context.observer.compiler);
        let (subject, location) =
            compiler.cause(peek).unwrap_or((subject, compiler.location(peek)));
        let template = compiler.trees(peek).template_of(subject).unwrap_or(subject);
        let header = self.header_at(location, context);
        let entry = self.short.intern((template, header), Short { subject, ..Short::default() })?;
        let short = self.short.value_mut(entry)?;
        if short.subject != subject {
            short.subject = 0;
        }
        short.work += work;
        if short.work >= LEAST_NAMED && short.row.is_none() {
            let is_one = short.subject != 0;
            let named = if is_one { subject } else { template };
            let row = context.observer.instantiation_alone(
                context.profile,
                named,
                is_one.then_some(location),
            );
            let row = Activity { header, ..row };
            context.account.add(row, take(&mut short.work));
            (short.subject, short.row) = (subject, (!is_one).then_some(row));
        }
        Some(())
    }

    /// In the middle of a long constant evaluation.
    pub fn evaluate(&mut self, context: &mut Context) {
        let terms = Reading { operations: LONG_EVALUATION, ..Reading::default() }.take();
        let phase = Phase::ConstantEvaluation;
        let activity = context.observer.in_front_end(&Peek::new(), context.profile, phase);
        context.account.add(activity, Stretch::Parsing.work(terms));
    }

    pub fn finish(&mut self, context: &mut Context) {
        self.end_declaration(context);
        for entry in take(&mut self.short).entries() {
            match entry.value.row {
                Some(row) => context.account.add(row, entry.value.work),
                None => self.header(entry.key.1)[INSTANTIATION] += entry.value.work,
            }
        }
        for (frame, sums) in take(&mut self.headers).into_iter().enumerate() {
            for (phase, work) in PHASES.into_iter().zip(sums) {
                let phase = if phase::is_link_time() { Phase::Streaming } else { phase };
                context
                    .account
                    .add(Activity { header: FrameId(frame as u32), ..Activity::of(phase) }, work);
            }
        }
    }

    #[inline]
    fn header(&mut self, frame: FrameId) -> &mut [u64; PHASES.len()] {
        if frame.0 as usize >= self.headers.len() {
            self.headers.resize(frame.0 as usize + 1, [0; _]);
        }
        &mut self.headers[frame.0 as usize]
    }

    #[inline]
    fn header_at(&mut self, location: u64, context: &mut Context) -> FrameId {
        if !self.known.0.contains(&location) {
            self.look_up(location, context);
        }
        self.known.1
    }

    /// A location that is in no file stays with the one before.
    #[inline(never)]
    fn look_up(&mut self, location: u64, context: &mut Context) -> Option<()> {
        let (peek, Observer { compiler, headers, .. }) = (&trusting(), &mut *context.observer);
        let table = compiler.lines(peek);
        let location = table.outside_macros(location).filter(|it| !self.known.0.contains(it))?;
        let map = table.place(location)?.0;
        self.known = (table.locations_in(map)?, headers.frame(table, context.profile, map)?);
        Some(())
    }
}

fn tokens(table: LineTable) -> [u64; 2] {
    [table.tokens(), table.expanded_tokens()].map(Option::unwrap_or_default)
}

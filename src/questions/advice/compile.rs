//! One finished compile by GCC's C or C++ front end, with its samples.

use std::iter;

use dropstat::measure::cpu::Phase;
use dropstat::record::{Field, FrameId, MeasureId, TextId, fact};

use crate::names::key::Key;
use crate::names::name::Name;
use crate::read::cursor::{Cursor, Event};
use crate::read::input::Accumulator;

/// The keys that advice needs, in the order of [`Sample`]'s fields.
const KEYS: [Key; 5] =
    [Key("phase"), Key::HEADER, Key::TEMPLATE, Key("out_of_line"), Key::FUNCTION];
/// The phases that come after the parser. The others are the front end's, or nobody's.
const BACK_END: [Phase; 3] = [Phase::Optimisation, Phase::CodeGeneration, Phase::DebugInformation];

/// What compiles must have in common to share a precompiled header or an instantiation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    program: Name,
    pub options: Name,
}

impl Setting {
    pub fn is_cplusplus(self) -> bool {
        self.program.as_str().ends_with("cc1plus")
    }

    pub fn optimises(self) -> bool {
        let level = self.options.as_str().split(' ').rfind(|option| option.starts_with("-O"));
        level.is_some_and(|level| level != "-O0")
    }
}

pub struct Sample {
    phase: TextId,
    pub header: FrameId,
    pub template: FrameId,
    /// Those of the template's frames that are functions, and not inline.
    pub out_of_line: FrameId,
    pub function: TextId,
    pub time: u64,
}

#[derive(Default)]
pub struct Samples {
    all: Vec<Sample>,
    /// The measure that they are of, with where its rows have each of [`KEYS`].
    layout: Option<(MeasureId, [Option<usize>; 5])>,
}

impl Accumulator for Samples {
    fn visit(&mut self, cursor: &Cursor, event: Event) {
        let Event::Row { measure, fields, value } = event else { return };
        let (known, places) = *self.layout.get_or_insert_with(|| {
            let declared = &cursor.measures[measure.0 as usize].declaration;
            // A declaration starts with the unit, which is not among a row's fields.
            let skipped = declared.fields.len() - fields.len();
            (measure, KEYS.map(|key| declared.place_of(key)?.checked_sub(skipped)))
        });
        use Field::{Chain, Text};
        if known == measure
            && let [
                Some(Text(phase)),
                Some(Chain(header)),
                Some(Chain(template)),
                Some(Chain(out_of_line)),
                Some(Text(function)),
            ] = places.map(|place| Some(fields[place?]))
            && let Ok(time) = value.try_into()
        {
            self.all.push(Sample { phase, header, template, out_of_line, function, time });
        }
    }
}

pub struct Compile<'a> {
    pub unit: Name,
    pub setting: Setting,
    pub sampling_period: u64,
    /// Whether what it made is a precompiled header.
    pub precompiles: bool,
    pub samples: Vec<Sample>,
    pub cursor: &'a Cursor<'a>,
}

impl<'a> Compile<'a> {
    pub fn new(cursor: &'a Cursor, samples: Samples) -> Option<Self> {
        let process = cursor.process();
        let program = process.program.as_str();
        let is_c_family = program.ends_with("cc1") || program.ends_with("cc1plus");
        let is_whole = process.fact(fact::MISSING).is_none() && !process.is_probe();
        let setting = Setting {
            program: process.program,
            options: Name::of_text(process.fact(fact::OPTIONS)?),
        };
        (is_c_family && is_whole).then_some(Self {
            unit: *process.units.first()?,
            setting,
            sampling_period: cursor.measures[samples.layout?.0.0 as usize].sampling_period,
            precompiles: process.fact(fact::OUTPUT).is_some_and(|it| it.contains(".gch")),
            samples: samples.all,
            cursor,
        })
    }

    pub fn is_in(&self, phase: Phase, sample: &Sample) -> bool {
        self.cursor.dictionary.text(sample.phase).as_str() == phase.name()
    }

    pub fn is_back_end(&self, sample: &Sample) -> bool {
        BACK_END.into_iter().any(|phase| self.is_in(phase, sample))
    }

    /// The names on a chain, the innermost first.
    pub fn names(&self, chain: FrameId) -> impl Iterator<Item = Name> {
        let dictionary = &self.cursor.dictionary;
        let frames = iter::successors(Some(chain), |&frame| dictionary.parents(frame).next());
        frames.take_while(|frame| frame.0 != 0).map(|frame| dictionary.frame_name(frame))
    }
}

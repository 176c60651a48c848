//! One finished compile by GCC's C or C++ front end, with its samples.

use std::collections::BTreeSet;

use dropstat::measure::cpu::Phase;
use dropstat::record::{FrameId, fact};
use dropstat::toolchain::options;

use crate::names::escape;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::Sum;
use crate::read::collector::Accumulator;
use crate::read::cursor::{Cursor, Measure};
use crate::read::declaration::Fields;
use crate::read::dictionary::frame_of;
use crate::read::measures::CPU;

/// The keys that advice needs, in the order of [`Sample`]'s fields.
const KEYS: [Key; 5] = [Key::PHASE, Key::HEADER, Key::TEMPLATE, Key("out_of_line"), Key::FUNCTION];
/// The phases that come after the parser. The others are the front end's, or nobody's.
const BACK_END: [Phase; 3] = [Phase::Optimisation, Phase::CodeGeneration, Phase::DebugInformation];

/// What compiles must have in common to share an instantiation.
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

fn is_macro(option: &[u8]) -> bool {
    option.starts_with(b"-D") || option.starts_with(b"-U")
}

pub struct Sample {
    phase: Name,
    pub header: FrameId,
    pub template: FrameId,
    /// Those of the template's frames that are functions, and not inline.
    pub out_of_line: FrameId,
    pub function: Name,
    pub time: u64,
}

/// Hands a process to `take`, if it proves to be such a compile.
pub struct Samples<F> {
    all: Vec<Sample>,
    /// The measure that they are of, with where its rows have each of [`KEYS`].
    layout: Option<(usize, [usize; 5])>,
    take: F,
}

impl<F: Fn(Compile)> Samples<F> {
    pub fn new(take: F) -> Self {
        Self { all: Vec::new(), layout: None, take }
    }
}

impl<F: Fn(Compile)> Accumulator for Samples<F> {
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields> {
        let declared =
            Some(&measure.declaration).filter(|it| it.name == CPU && self.layout.is_none())?;
        let places: Vec<_> = KEYS.iter().flat_map(|&key| declared.place_of(key)).collect();
        self.layout = Some((cursor.measures.len(), places.clone().try_into().ok()?));
        Some(places.into_iter().collect())
    }

    fn row(&mut self, _: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        let layout = self.layout.filter(|layout| layout.0 == measure);
        let Some(((_, places), time)) = layout.zip(value.try_into().ok()) else { return };
        let [phase, header, template, out_of_line, function] = places.map(|place| fields[place]);
        let [header, template, out_of_line] = [header, template, out_of_line].map(frame_of);
        let (phase, function) = (phase.name(), function.name());
        self.all.push(Sample { phase, header, template, out_of_line, function, time });
    }

    fn finish(self: Box<Self>, _: usize, cursor: &Cursor) {
        let Self { all, layout, take } = *self;
        let compile = layout.and_then(|(measure, _)| Compile::new(cursor, measure, all));
        compile.into_iter().for_each(take);
    }
}

pub struct Compile<'a> {
    pub unit: Name,
    pub setting: Setting,
    pub sampling_period: u64,
    pub samples: Vec<Sample>,
    pub cursor: &'a Cursor<'a>,
}

impl<'a> Compile<'a> {
    fn new(cursor: &'a Cursor, measure: usize, samples: Vec<Sample>) -> Option<Self> {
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
            sampling_period: cursor.measures[measure].noise.grain as u64,
            samples,
            cursor,
        })
    }

    /// What compiles must have in common to share a precompiled header, besides some of their macros.
    pub fn setting_for_headers(&self) -> Setting {
        const ALSO: &str = "-g -include -imacros -isystem -nostdinc -pthread";
        let all =
            self.cursor.process().fact(fact::ALL_OPTIONS).map(escape::decode).unwrap_or_default();
        let further = all.split(|&it| it == options::SEPARATOR);
        let further = further.filter(|it| options::starts_with_any(it, ALSO));
        let kept = Vec::from_iter(self.options().filter(|it| !is_macro(it)).chain(further));
        Setting { options: Name::new(&kept.join(&b' ')), ..self.setting }
    }

    pub fn macros(&self) -> Vec<Name> {
        Vec::from_iter(BTreeSet::from_iter(self.options().filter(|it| is_macro(it)).map(Name::new)))
    }

    fn options(&self) -> impl Iterator<Item = &[u8]> {
        options::split(self.setting.options.as_str().as_bytes()).into_iter()
    }

    pub fn is_in(&self, phase: Phase, sample: &Sample) -> bool {
        sample.phase.as_str() == phase.name()
    }

    pub fn is_back_end(&self, sample: &Sample) -> bool {
        BACK_END.into_iter().any(|phase| self.is_in(phase, sample))
    }
}

//! The rules of `--fail-on`.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use super::compare::Shift;
use super::totals::{Row, Sum};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::read::filter::Pattern;
use crate::read::measures::{BYTES, DEPTH, NANOSECONDS, TIME};

const FORMS: &str = "expected MEASURE[/KEY]:DIRECTION:THRESHOLD, such as 'size:up:2%', or \
                     MEASURE[/KEY=NAME]:max:BUDGET, such as 'image/region=FLASH:max:64KiB', or \
                     PASS:COUNTER:DIRECTION:THRESHOLD, such as 'fre:Eliminated:down:5%', \
                     or vectorize:lost or inline:lost";

/// What one `--fail-on` asks.
#[derive(Clone, Debug, PartialEq)]
pub enum Demand {
    Limit(Rule),
    /// A limit on one build's figure.
    Budget(Rule),
    /// No loop or call may lose this optimisation.
    Keep(&'static str),
}

/// A limit on how far a figure may move.
#[derive(Clone, Debug)]
pub struct Rule {
    pub text: String,
    pub subject: Subject,
    /// It is only about the rows that match all these.
    pub selection: Vec<(Key, Pattern)>,
    direction: Direction,
    threshold: Threshold,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// What a rule judges.
#[derive(Clone, Debug)]
pub enum Subject {
    /// The total of each pass and counter that matches. A pass's time goes as the counter `time`.
    Counters { pass: Pattern, counter: Pattern },
    /// Each row of a measure by these keys or, without any, its total.
    Measure { name: &'static str, keys: Vec<Key> },
}

#[derive(Clone, Copy, Debug)]
enum Direction {
    Up,
    Down,
    Any,
    Max,
}

/// The largest change that a rule lets through.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Threshold {
    Plain(u64),
    /// So many of a measure's unit.
    In(&'static str, f64),
    Percent(f64),
}

impl Rule {
    /// That each function of this name stays within so many bytes of depth.
    pub fn of_entry(function: &Pattern, bytes: u64) -> Self {
        Self {
            text: format!("{DEPTH}/function={}:max:{bytes}", function.text),
            subject: Subject::Measure { name: DEPTH, keys: vec![Key::FUNCTION] },
            selection: vec![(Key::FUNCTION, function.clone())],
            direction: Direction::Max,
            threshold: Threshold::Plain(bytes),
        }
    }

    /// The measure that it names, if it does.
    pub fn measure(&self) -> Option<&'static str> {
        if let Subject::Measure { name, .. } = self.subject { Some(name) } else { None }
    }

    /// The most that a figure may be.
    pub fn budget(&self) -> Option<Sum> {
        match (self.direction, self.threshold) {
            (Direction::Max, Threshold::Plain(most)) => Some(most.into()),
            (Direction::Max, Threshold::In(_, most)) => Some(most as Sum),
            _ => None,
        }
    }

    pub fn selects(&self, row: Row) -> bool {
        self.selection.iter().all(|(key, pattern)| pattern.matches(*key, row.name(*key)))
    }

    /// The unit that its threshold is in, if it names one.
    pub fn unit(&self) -> Option<&'static str> {
        if let Threshold::In(unit, _) = self.threshold { Some(unit) } else { None }
    }

    pub fn suits(&self, unit: &str) -> bool {
        match self.threshold {
            Threshold::Plain(1..) => unit != NANOSECONDS,
            _ => self.unit().is_none_or(|own| own == unit),
        }
    }

    /// Whether the rule is about this row. A renamed counter answers to both of its names.
    pub fn covers(&self, row: Row, renames: &BTreeSet<Pair<Name>>) -> bool {
        let Subject::Counters { counter, .. } = &self.subject else { return self.selects(row) };
        let name = Self::counter_of(row);
        let mut names =
            renames.iter().filter(|names| names.new == name).map(|names| names.old).chain([name]);
        self.covers_pass(row) && names.any(|name| counter.matches(Key::COUNTER, name))
    }

    pub fn covers_pass(&self, row: Row) -> bool {
        let Subject::Counters { pass, .. } = &self.subject else { return true };
        [Key::PASS, Key::INSTANCE].into_iter().any(|key| pass.matches(Key::PASS, row.name(key)))
    }

    pub fn counter_of(row: Row) -> Name {
        Some(row.name(Key::COUNTER))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| Name::of_text(TIME))
    }

    /// Whether the figure moved by more than the threshold. That may be noise.
    pub fn is_exceeded_by(&self, shift: Shift) -> bool {
        let moved = match self.direction {
            Direction::Up | Direction::Max => shift.delta(),
            Direction::Down => -shift.delta(),
            Direction::Any => shift.delta().abs(),
        };
        moved > 0
            && match (self.threshold, shift.sums().old.abs()) {
                (Threshold::Plain(limit), _) => moved > limit.into(),
                (Threshold::In(_, limit), _) => moved as f64 > limit,
                (Threshold::Percent(_), 0) => true,
                (Threshold::Percent(limit), old) => moved as f64 * 100.0 / old as f64 > limit,
            }
    }
}

impl FromStr for Demand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(kind) = text.trim().strip_suffix(":lost") else {
            return text.parse().map(
                |rule: Rule| if rule.budget().is_some() { Self::Budget } else { Self::Limit }(rule),
            );
        };
        let kind = ["vectorize", "inline"].into_iter().find(|&known| known == kind);
        kind.map(Self::Keep).ok_or("the rules on losses are vectorize:lost and inline:lost".into())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.rsplitn(3, ':').map(str::trim);
        let (Some(threshold), Some(direction), Some(subject)) =
            (parts.next(), parts.next(), parts.next())
        else {
            return Err(FORMS.into());
        };
        // Of all the parts, only a counter and a selected name may hold a colon.
        let mut selection = Vec::new();
        let subject = match subject
            .split_once(':')
            .filter(|it| !(it.0.contains('/') && it.0.contains('=')))
        {
            Some((pass, counter)) => {
                Subject::Counters { pass: pass.trim().into(), counter: counter.trim().into() }
            }
            None => {
                let (name, listed) = subject.split_once('/').unwrap_or((subject, ""));
                let (mut keys, mut depth) = (Vec::new(), 0);
                // A function's name may hold commas, but only in brackets.
                let is_end = |character| {
                    depth +=
                        i32::from("(<".contains(character)) - i32::from(")>".contains(character));
                    character == ',' && depth <= 0
                };
                for part in listed.split(is_end).filter(|part| !part.trim().is_empty()) {
                    let (key, pattern) =
                        part.split_once('=').map_or((part, None), |it| (it.0, Some(it.1)));
                    keys.push(Key::new(key.trim()));
                    selection.extend(pattern.map(|it| (Key::new(key.trim()), it.trim().into())));
                }
                Subject::Measure { name: key::word(name.trim()), keys: key::union(&keys, &[]) }
            }
        };
        let direction = match direction {
            "up" => Direction::Up,
            "down" => Direction::Down,
            "any" => Direction::Any,
            "max" => Direction::Max,
            _ => {
                return Err(format!(
                    "the direction is up, down, any or max, not '{direction}'; {FORMS}"
                ));
            }
        };
        let threshold = Threshold::parse(threshold).ok_or_else(|| {
            format!("the threshold is like 10, 2.5%, 50ms or 4KiB, with no sign, not '{threshold}'")
        })?;
        match (direction, threshold, &subject) {
            (Direction::Max, Threshold::Percent(_), _) => {
                return Err("a budget is an amount, such as 64KiB, and no percentage".into());
            }
            (Direction::Max, _, Subject::Counters { .. }) => {
                return Err(
                    "a budget on counters is like count/pass=fre,counter=Eliminated:max:100".into(),
                );
            }
            _ => {}
        }
        Ok(Self { text: text.into(), subject, selection, direction, threshold })
    }
}

/// A size as a rule would give it: `4096` or `4KiB`.
pub fn bytes(text: &str) -> Option<u64> {
    match Threshold::parse(text)? {
        Threshold::Plain(bytes) => Some(bytes),
        Threshold::In(BYTES, bytes) => Some(bytes as u64),
        _ => None,
    }
}

/// A time as a rule would give it: `90s` or `20min`.
pub fn duration(text: &str) -> Option<Duration> {
    match Threshold::parse(text)? {
        Threshold::In(NANOSECONDS, nanoseconds) => Some(Duration::from_nanos(nanoseconds as u64)),
        _ => None,
    }
}

impl Threshold {
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
        let real = number.parse().ok().filter(|real| (0.0..f64::INFINITY).contains(real));
        let (unit, size) = match unit.trim_start() {
            "" => return number.parse().ok().map(Self::Plain),
            "%" => return real.map(Self::Percent),
            "ns" => (NANOSECONDS, 1_u64),
            "us" | "µs" => (NANOSECONDS, 1_000),
            "ms" => (NANOSECONDS, 1_000_000),
            "s" => (NANOSECONDS, 1_000_000_000),
            "m" | "min" => (NANOSECONDS, 60_000_000_000),
            "h" => (NANOSECONDS, 3_600_000_000_000),
            "B" => (BYTES, 1),
            "kB" => (BYTES, 1_000),
            "MB" => (BYTES, 1_000_000),
            "GB" => (BYTES, 1_000_000_000),
            "KiB" => (BYTES, 1 << 10),
            "MiB" => (BYTES, 1 << 20),
            "GiB" => (BYTES, 1 << 30),
            _ => return None,
        };
        Some(Self::In(unit, real? * size as f64))
    }
}

//! Compares two sets of totals, and tests the changes against rules.

use std::cmp::Reverse;
use std::str::FromStr;

use super::filter::Pattern;
use super::group::{Group, Key};
use super::totals::{Sum, Totals};

/// One group on both sides. A side that lacks it has 0.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub group: Group,
    pub old: Sum,
    pub new: Sum,
}

impl Change {
    pub fn delta(&self) -> Sum {
        self.new - self.old
    }

    /// `None` when there was nothing before.
    pub fn percent(&self) -> Option<f64> {
        (self.old != 0).then(|| self.delta() as f64 * 100.0 / self.old.abs() as f64)
    }
}

/// Every group by `keys` that either side has among those that `wanted` accepts, in no order.
pub fn join(sides: [&Totals; 2], keys: &[Key], wanted: impl Fn(&Group) -> bool) -> Vec<Change> {
    let joined = Totals::join(&sides, keys, wanted);
    joined.into_iter().map(|(group, [old, new])| Change { group, old, new }).collect()
}

/// Largest change first, whichever its direction.
pub fn sort(changes: &mut [Change], keys: &[Key]) {
    let size = |change: &Change| Reverse(change.delta().abs());
    changes.sort_unstable_by(|a, b| {
        size(a).cmp(&size(b)).then_with(|| a.group.compare(&b.group, keys))
    });
}

/// `PASS:COUNTER:DIRECTION:THRESHOLD`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub text: String,
    pub pass: Pattern,
    pub counter: Pattern,
    direction: Direction,
    pub threshold: Threshold,
}

#[derive(Clone, Copy, Debug)]
enum Direction {
    Up,
    Down,
    Any,
}

/// The largest change that a rule lets through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Count(u64),
    Nanoseconds(f64),
    Percent(f64),
}

impl Rule {
    /// What the totals must be grouped by.
    pub const KEYS: [Key; 3] = [Key::Pass, Key::Instance, Key::Counter];
    /// What a rule judges one total for.
    pub const JUDGED_BY: [Key; 2] = [Key::Pass, Key::Counter];

    /// The totals that trip the rule, or `None` if it matches nothing on either side.
    pub fn breaches(&self, sides: [&Totals; 2]) -> Option<Vec<Change>> {
        let wanted = |group: &Group| self.covers_pass(group) && self.covers_counter(group);
        let mut changes = join(sides, &Self::JUDGED_BY, wanted);
        if changes.is_empty() {
            return None;
        }
        changes.retain(|change| self.is_tripped_by(change));
        sort(&mut changes, &Self::JUDGED_BY);
        Some(changes)
    }

    pub fn covers_pass(&self, group: &Group) -> bool {
        [group.pass, group.instance].into_iter().any(|name| self.pass.matches(Key::Pass, name))
    }

    fn covers_counter(&self, group: &Group) -> bool {
        self.counter.matches(Key::Counter, group.counter)
    }

    fn is_tripped_by(&self, change: &Change) -> bool {
        let moved = match self.direction {
            Direction::Up => change.delta(),
            Direction::Down => -change.delta(),
            Direction::Any => change.delta().abs(),
        };
        moved > 0
            && match self.threshold {
                Threshold::Count(limit) => moved > limit.into(),
                Threshold::Nanoseconds(limit) => moved as f64 > limit,
                Threshold::Percent(limit) => change.percent().is_none_or(|by| by.abs() > limit),
            }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Of the four parts, only the counter may hold a colon.
        let parts = || {
            let (pass, rest) = text.split_once(':')?;
            let (rest, threshold) = rest.rsplit_once(':')?;
            let (counter, direction) = rest.rsplit_once(':')?;
            Some([pass, counter, direction, threshold].map(str::trim))
        };
        let [pass, counter, direction, threshold] = parts()
            .ok_or("expected PASS:COUNTER:DIRECTION:THRESHOLD, such as 'fre:Eliminated:down:5%'")?;
        let direction = match direction {
            "up" => Direction::Up,
            "down" => Direction::Down,
            "any" => Direction::Any,
            _ => return Err(format!("the direction is up, down or any, not '{direction}'")),
        };
        let threshold = Threshold::parse(threshold).ok_or_else(|| {
            format!("the threshold is like 10, 2.5% or 50ms, with no sign, not '{threshold}'")
        })?;
        let (pass, counter) = (pass.into(), counter.into());
        Ok(Self { text: text.into(), pass, counter, direction, threshold })
    }
}

impl Threshold {
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
        let real = number.parse().ok().filter(|real| (0.0..f64::INFINITY).contains(real));
        Some(match unit.trim_start() {
            "" => Self::Count(number.parse().ok()?),
            "%" => Self::Percent(real?),
            "ns" => Self::Nanoseconds(real?),
            "us" | "µs" => Self::Nanoseconds(real? * 1e3),
            "ms" => Self::Nanoseconds(real? * 1e6),
            "s" => Self::Nanoseconds(real? * 1e9),
            _ => return None,
        })
    }
}

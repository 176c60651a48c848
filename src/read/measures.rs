//! What is known of the measures that dropstat itself records, beyond what their files declare.

use dropstat::measure::size::{LINKING, PADDING, UNWINDING};
use dropstat::record::{Combine, Key, KeyKind, Measure};

use super::Sum;
use super::import::linked;
use super::includes;
use crate::names::name::Name;

pub const COUNT: &str = "count";
pub const TIME: &str = "time";
pub const CPU: &str = dropstat::measure::cpu::CPU.name;
pub const WORK: &str = dropstat::measure::work::WORK.name;
pub const SIZE: &str = dropstat::measure::size::SIZE.name;
pub const STACK: &str = dropstat::measure::stack::STACK.name;
pub const IMAGE: &str = linked::IMAGE.name;
pub const CALLS: &str = linked::calls::CALLS.name;
pub const DEPTH: &str = linked::calls::DEPTH;
pub const RETAINED: &str = linked::keepers::RETAINED.name;
/// Those that a link has, and no compile.
pub const OF_LINKS: [&str; 4] = [IMAGE, CALLS, DEPTH, RETAINED];
pub const DIRECTIVES: &str = dropstat::measure::directives::DIRECTIVES.name;
pub const INCLUDE: &str = includes::INCLUDE.name;
pub const REBUILD: &str = includes::REBUILD.name;
/// Those that are worked out from directives. Their rows overlap, and so have no total.
pub const OF_HEADERS: [&str; 2] = [INCLUDE, REBUILD];
pub const MEMORY: &str = dropstat::measure::memory::MEMORY.name;
pub const REMARKS: &str = dropstat::measure::remarks::REMARKS.name;
/// Those that differ between two runs of one build.
pub const VARYING: [&str; 3] = [CPU, TIME, MEMORY];

pub const NANOSECONDS: &str = "nanoseconds";
pub const BYTES: &str = "bytes";

/// A row of pass times ends before the counter.
const KEYS: [Key; 6] = [
    Key::new("function", KeyKind::Symbol),
    Key::new("pass", KeyKind::Text),
    Key::new("instance", KeyKind::Text),
    Key::new("counter", KeyKind::Text),
    Key::new("value", KeyKind::Number),
    // Only a counter that is a maximum has one.
    Key::new("identity", KeyKind::Identity),
];

/// Whether a row of sizes is of bytes that come with code, and that nobody wrote.
pub fn is_overhead(function: Name) -> bool {
    [PADDING, UNWINDING, LINKING].contains(&function.as_str())
}

/// Counts and pass times, which files hold in compact records of their own and do not declare.
pub fn undeclared(host: &[u8]) -> [Measure<'static>; 2] {
    let counts = Measure {
        name: COUNT,
        unit: COUNT,
        about: "",
        combine: Combine::Sum,
        sampling_period: 0,
        // These hosts have few counters, and it is the procedure or the branch that matters.
        default_keys: match host {
            b"mercury" | b"branch" => "function,pass,counter",
            _ => "pass,counter",
        },
        keys: &KEYS,
    };
    let keys = KEYS.split_at(3).0;
    [counts, Measure { name: TIME, unit: NANOSECONDS, default_keys: "pass", keys, ..counts }]
}

/// How far a file's values of one measure can be trusted. The default is exact.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Noise {
    /// A value is as uncertain as a count of chance events that are each this large.
    pub grain: f64,
    /// The part of one value by which another run of the same work may differ.
    pub drift: f64,
}

impl Noise {
    pub fn of(measure: &Measure) -> Self {
        match measure.sampling_period {
            // The grain stands for interrupts, page faults and cold caches.
            0 if measure.unit == NANOSECONDS => Self { grain: 1e6, drift: 0.1 },
            0 if measure.name == MEMORY => Self { grain: 0.0, drift: 0.03 },
            period => Self { grain: period as f64, drift: 0.0 },
        }
    }

    /// The number of grains varies as a Poisson count does.
    #[inline]
    pub fn variance(self, value: Sum) -> f64 {
        magnitude(value) * self.grain
    }

    #[inline]
    pub fn drift_of(self, value: Sum) -> f64 {
        magnitude(value) * self.drift
    }
}

/// Converting all 128 bits is slow.
#[inline]
fn magnitude(value: Sum) -> f64 {
    #[cold]
    #[inline(never)]
    fn wide(value: Sum) -> f64 {
        value as f64
    }
    i64::try_from(value).map_or_else(|_| wide(value), |narrow| narrow as f64).abs()
}

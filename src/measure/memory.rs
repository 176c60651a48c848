//! The `memory` measure.

use crate::record::{Combine, Measure};

/// Its declaration.
pub const MEMORY: Measure = Measure {
    name: "memory",
    unit: "bytes",
    about: "the peaks of single compilers' resident memory",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "unit",
    keys: &[],
};

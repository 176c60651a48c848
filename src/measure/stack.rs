//! The `stack` measure, which a compile records and a `.su` file gives.

use crate::record::{Combine, Key, KeyKind, Measure};

/// Its declaration.
pub const STACK: Measure = Measure {
    name: "stack",
    unit: "bytes",
    about: "the stack frames of single functions, without those that they call",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "function",
    keys: &[Key::new("function", KeyKind::Symbol), Key::new("lower_bound", KeyKind::Flag)],
};

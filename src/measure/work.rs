//! The `work` measure: an estimate of a compiler's instructions, from things that it counts exactly.

use super::cpu::CPU;
use crate::record::Measure;

pub const WORK: Measure = Measure {
    name: "work",
    unit: "work",
    about: "estimates of the compilers' instructions, which repeat exactly",
    ..CPU
};

//! Filters, groups, pairs and judges rows, from each measure's declaration.

pub mod counters;
pub mod cube;
pub mod diff;
pub mod export;
mod order;
pub mod totals;

//! Filters, groups, pairs and judges rows, from each measure's declaration.

pub mod amounts;
pub mod columns;
pub mod compare;
pub mod counters;
pub mod flame;
pub mod gather;
mod grouping;
mod includes;
mod inclusive;
pub mod matching;
pub mod order;
pub mod pairing;
pub mod rule;
pub mod slices;
mod table;
pub mod timeline;
pub mod totals;

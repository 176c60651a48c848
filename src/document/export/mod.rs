//! A build in the formats that other tools read.

pub mod baseline;
pub mod folded;
mod parquet;
pub mod tables;
pub mod trace;

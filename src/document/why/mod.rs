//! The optimizer's decisions, as a compiler would print them or as rows.

pub mod listing;
pub mod rows;
pub mod sources;
pub mod words;

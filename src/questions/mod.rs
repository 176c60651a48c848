//! What users ask. Each question puts queries, and returns findings that are not yet words.

pub mod advice;
pub mod breach;
pub mod budget;
pub mod build;
pub mod causes;
pub mod caveats;
pub mod diff;
pub mod fit;
pub mod gate;
pub mod history;
pub mod includes;
pub mod keepers;
pub mod meters;
pub mod refusal;
pub mod remarks;
pub mod report;
pub mod schedule;
pub mod setting;
pub mod summary;
pub mod unknowns;
pub mod unseen;
pub mod verdict;
pub mod why;

//! What users ask. Each question puts queries, and returns findings that are not yet words.

pub mod advice;
pub mod fit;
pub mod remarks;
pub mod setting;

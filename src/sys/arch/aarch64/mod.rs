//! Little-endian aarch64.

pub mod calls;
pub mod code;
mod instruction;
pub mod machine;
mod program;
pub mod variadic;
pub mod vector;
pub mod words;

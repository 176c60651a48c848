//! x86-64, with the System V ABI.

pub mod calls;
pub mod code;
pub mod machine;
pub mod variadic;
pub mod vector;
pub mod words;

//! The measures that both a host and another tool's file can give, and what taking them shares.

pub mod anchor;
pub mod cpu;
pub mod directives;
pub mod gcc_dump;
pub mod memory;
pub mod remarks;
pub mod size;
pub mod stack;
pub mod trace;
pub mod work;

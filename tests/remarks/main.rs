//! The `remarks` measure, `dropstat why`, and the rules on loops and calls.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../gcc/compiler.rs"]
mod compiler;

mod gates;
mod hints;
mod moves;
mod oracle;
mod project;
mod sarif;
mod unchanged;
mod vectors;
mod why;

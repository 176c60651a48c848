//! Real compilers with the library in them, compared with the same compilers without it.

#[path = "../common/mod.rs"]
mod common;

mod compiler;
mod counts;
mod dumps;
mod facts;
mod fallback;
mod files;
mod linkers;
mod recording;
mod size;
mod stack;
mod timing;
mod tree;
mod units;

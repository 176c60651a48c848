//! Real compilers with the library in them, compared with the same compilers without it.

#[path = "../common/mod.rs"]
mod common;

mod compiler;
mod counts;
mod dumps;
mod fallback;
mod recording;
mod timing;

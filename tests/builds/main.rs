//! `dropstat run` under real builds: nothing broken, nothing lost, nothing silent.

#[path = "../common/mod.rs"]
mod common;

mod counted_once;
mod folder;
mod losses;
mod project;
mod signals;
mod unchanged;

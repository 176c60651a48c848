//! `dropstat run` under real builds: nothing broken, nothing lost, nothing silent.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/firm.rs"]
mod firm;

mod cache;
mod clang;
mod cleared;
mod command_lines;
mod commits;
mod counted_once;
mod folder;
mod jit;
mod like_env;
mod loader;
mod losses;
mod nested;
mod notices;
mod options;
mod project;
mod secrets;
mod signals;
mod skipped;
mod unchanged;
mod update;

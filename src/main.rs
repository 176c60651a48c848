//! The `dropstat` command.

mod cli;
mod document;
mod names;
mod pair;
mod query;
mod questions;
mod read;
mod run;
mod trial;

/// With the C library's, allocating takes a sixth of the time of reading a build.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}

//! Sets the shared library's link options, and builds the loader and the copy of the library that the
//! command carries.

#[path = "src/build/libraries.rs"]
mod libraries;
#[path = "src/build/link.rs"]
mod link;
#[path = "src/build/loader.rs"]
mod loader;
// Named here only so that `cargo fmt` finds it.
#[cfg(false)]
#[path = "src/loader/mod.rs"]
mod loader_crate;

use std::path::PathBuf;
use std::{env, fs};

/// Everything under `src` that only the command is built from.
const COMMAND_SOURCES: [&str; 10] = [
    "cli",
    "document",
    "main.rs",
    "names",
    "pair.rs",
    "query",
    "questions",
    "read",
    "run",
    "trial",
];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // Cargo would pass these options on to the shared libraries of packages that depend on us.
    if option_env!("CARGO_PRIMARY_PACKAGE").is_some() {
        link::set_options(&out);
    }
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "cli") {
        watch_library_sources();
        loader::build(&out);
        libraries::build(&out);
    }
}

fn watch_library_sources() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-changed=Cargo.lock");
    for entry in fs::read_dir("src").expect("src is readable").flatten() {
        if !COMMAND_SOURCES.iter().any(|name| entry.file_name() == *name) {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
    }
}

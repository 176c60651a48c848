//! Sets the shared library's link options, builds the copy that the command carries, and
//! generates the C headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Everything under `src` that only the command is built from.
const COMMAND_SOURCES: [&str; 3] = ["analysis", "cli", "main.rs"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    set_link_options(&out);
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(any(feature = "cli", feature = "headers")) {
        watch_library_sources();
    }
    if cfg!(feature = "cli") {
        build_libraries(&out);
    }
    #[cfg(feature = "headers")]
    generate_headers(&out.join("include"));
}

fn set_link_options(out: &Path) {
    // std asks for libgcc_s. This linker script is found first and answers with the static
    // unwinder, so that no process loads a second library on our account.
    let unwinder = out.join("static-unwinder");
    fs::create_dir_all(&unwinder).expect("OUT_DIR is writable");
    fs::write(unwinder.join("libgcc_s.so"), "INPUT(-lgcc_eh -lgcc)\n")
        .expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg-cdylib=-L{}", unwinder.display());
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libdropstat.so.0");
    // Exit handlers and patched jumps point into the library, so it must outlive dlclose.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}

fn watch_library_sources() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    for entry in fs::read_dir("src").expect("src is readable").flatten() {
        if !COMMAND_SOURCES.iter().any(|name| entry.file_name() == *name) {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
    }
}

/// Cargo installs no libraries and cannot order a binary after its own package's cdylib, so a
/// second Cargo builds the optimised libraries for the command to embed and the tests to load.
fn build_libraries(out: &Path) {
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    let target_dir = out.join("libraries");
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
    cargo
        .args(["build", "--lib", "--release", "--no-default-features", "--target", &target])
        .arg("--target-dir")
        .arg(&target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    let status = cargo.status().expect("Cargo runs");
    assert!(status.success(), "building libdropstat failed");
    let libraries = target_dir.join(target).join("release");
    println!("cargo::rustc-env=DROPSTAT_LIBRARIES={}", libraries.display());
}

/// Each folder of `src` with a `cbindgen.toml` gets a header, from its `layout.rs` and `ffi.rs`.
#[cfg(feature = "headers")]
fn generate_headers(include: &Path) {
    for entry in fs::read_dir("src").expect("src is readable").flatten() {
        let folder = entry.path();
        let config = folder.join("cbindgen.toml");
        if !config.exists() {
            continue;
        }
        let config = cbindgen::Config::from_file(config).expect("cbindgen.toml is valid");
        let header = match entry.file_name().to_str() {
            Some("counters") => include.join("dropstat.h"),
            _ => include.join("dropstat").join(entry.file_name()).with_extension("h"),
        };
        ["layout.rs", "ffi.rs"]
            .map(|name| folder.join(name))
            .iter()
            .filter(|source| source.exists())
            .fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src)
            .generate()
            .expect("cbindgen reads the sources")
            .write_to_file(header);
    }
    println!("cargo::rustc-env=DROPSTAT_GENERATED_HEADERS={}", include.display());
}

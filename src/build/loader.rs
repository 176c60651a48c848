//! Compiles `src/loader`, which is a crate of its own with no dependencies.

use std::env;
use std::path::Path;
use std::process::Command;

/// Every process of a build loads the loader, so it is small and looks up functions only as it calls
/// them. rustc does that only when RELRO is not full.
const OPTIONS: [&str; 10] = [
    "opt-level=s",
    "lto",
    "codegen-units=1",
    "panic=abort",
    "strip=symbols",
    "relro-level=partial",
    "link-arg=-nostartfiles",
    "link-arg=-Wl,-z,lazy",
    "link-arg=-Wl,-z,defs",
    // rustc names its own helpers after the C library, and on aarch64 they may need it.
    "link-arg=-lc",
];

pub fn build(out: &Path) {
    println!("cargo::rerun-if-changed=abi");
    let loader = out.join("libdropstat-loader.so");
    let rustc = env::var_os("RUSTC").expect("Cargo sets RUSTC");
    // Under `cargo clippy` the wrapper is Clippy.
    let wrapper = env::var_os("RUSTC_WORKSPACE_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let mut command = Command::new(wrapper.as_ref().unwrap_or(&rustc));
    command.args(wrapper.map(|_| rustc));
    command.args([
        "src/loader/mod.rs",
        "--crate-name=loader",
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    command.arg("--target").arg(env::var_os("TARGET").expect("Cargo sets TARGET"));
    command.args(OPTIONS.map(|option| format!("-C{option}")));
    command.args(env::var("RUSTC_LINKER").ok().map(|linker| format!("-Clinker={linker}")));
    // A cross build names its sysroot here. Other flags, such as a target CPU, are not for the loader.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let flags = flags.replace("-C\x1f", "-C");
    command.args(flags.split('\x1f').filter(|flag| flag.starts_with("-Clink")));
    let status = command.arg("-o").arg(&loader).status().expect("rustc runs");
    assert!(status.success(), "building the loader failed");
    println!("cargo::rustc-env=DROPSTAT_LOADER={}", loader.display());
}

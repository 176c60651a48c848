//! The copy of the libraries that the command carries and the tests load.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Cargo installs no libraries and cannot order a binary after its own package's cdylib, so a
/// second Cargo builds the optimised libraries for the command to embed and the tests to load.
pub fn build(out: &Path) {
    println!("cargo::rerun-if-env-changed=CARGO_PROFILE_RELEASE_OPT_LEVEL");
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    let target_dir = out.join("libraries");
    let manifest = write_workspace(&out.join("workspace"));
    let cargo = |subcommand: &str| {
        let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
        // The first Cargo has fetched all that is needed, and may itself have been told `--offline`.
        cargo
            .args([subcommand, "--offline", "--target", &target, "--manifest-path"])
            .arg(&manifest);
        cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir).env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    };

    // `cargo install` without `--locked` fetches other versions than the lock file's.
    let lock = manifest.with_file_name("Cargo.lock");
    if fs::read("Cargo.lock").and_then(|versions| fs::write(&lock, versions)).is_ok()
        && !cargo("fetch").output().expect("Cargo runs").status.success()
    {
        fs::remove_file(&lock).expect("OUT_DIR is writable");
    }

    let mut build = cargo("build");
    build.args(["--package", "dropstat", "--lib", "--release", "--target-dir"]).arg(&target_dir);
    assert!(build.status().expect("Cargo runs").success(), "building libdropstat failed");
    let libraries = target_dir.join(target).join("release");
    println!("cargo::rustc-env=DROPSTAT_LIBRARIES={}", libraries.display());
}

/// Writes a workspace that depends on the library alone, and returns its manifest. Building from
/// there needs none of our other dependencies, and cannot touch the source tree's lock file.
fn write_workspace(folder: &Path) -> PathBuf {
    let ours = fs::read_to_string("Cargo.toml").expect("Cargo.toml is readable");
    let tables = ours.split("\n[").filter(|table| table.starts_with("profile.release"));
    let profile = Vec::from_iter(tables).join("\n[");
    let source = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR");
    let source = source.replace('\\', r"\\").replace('"', r#"\""#);
    let contents = format!(
        r#"package = {{ name = "dropstat-libraries", edition = "2024" }}
        lib.path = "never-built.rs"
        dependencies.dropstat = {{ path = "{source}", default-features = false }}
        [workspace]
        [{profile}"#
    );
    let manifest = folder.join("Cargo.toml");
    fs::create_dir_all(folder).expect("OUT_DIR is writable");
    fs::write(&manifest, contents).expect("OUT_DIR is writable");
    manifest
}

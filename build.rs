//! Sets the shared library's link options, builds the copy that the command carries, and
//! generates the C headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Everything under `src` that only the command is built from.
const COMMAND_SOURCES: [&str; 3] = ["analysis", "cli", "main.rs"];

/// Weak imports of std and the C start files, each with a fallback that serves us as well.
const UNWANTED_IMPORTS: [&str; 9] = [
    "_ITM_deregisterTMCloneTable",
    "_ITM_registerTMCloneTable",
    "__gmon_start__",
    "gettid",
    "pidfd_getpid",
    "pidfd_spawnp",
    "posix_spawn_file_actions_addchdir",
    "posix_spawn_file_actions_addchdir_np",
    "statx",
];

/// The variables of GCC that `src/gcc/host.rs` looks up instead.
const GCC_VARIABLES: [&str; 7] =
    ["cfun", "current_function_decl", "current_pass", "dconstinf", "dump_file", "dump_flags", "g"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // Cargo would pass these options on to the shared libraries of packages that depend on us.
    if option_env!("CARGO_PRIMARY_PACKAGE").is_some() {
        set_link_options(&out);
    }
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(any(feature = "cli", feature = "headers")) {
        watch_library_sources();
    }
    if cfg!(feature = "cli") {
        build_libraries(&out);
    }
    #[cfg(feature = "headers")]
    {
        let include = out.join("include");
        // The header of a folder that has gone must not linger. At first there is nothing to remove.
        let _ = fs::remove_dir_all(&include);
        generate_headers(Path::new("src"), &include);
        println!("cargo::rustc-env=DROPSTAT_GENERATED_HEADERS={}", include.display());
    }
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

    let mut stubs = String::from(".section .note.GNU-stack, \"\", %progbits\n");
    stubs += &leave_null(&GCC_VARIABLES);
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        stubs += &(bind_lazily() + &leave_null(&UNWANTED_IMPORTS));
    }
    let file = out.join("imports.s");
    fs::write(&file, stubs).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg-cdylib={}", file.display());
}

/// Rust calls the C library through the GOT, so the loader looks up each function at load, in every
/// process of a build. This sends the listed ones through the PLT, which waits for the first call.
/// A function missing from the list only costs its lookup. One that Rust declares weak must not be
/// listed, because its stub would make it seem present.
fn bind_lazily() -> String {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    let stub = |name| {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap={name}");
        format!(
            ".section .text.__wrap_{name}, \"ax\"
            .globl __wrap_{name}; .hidden __wrap_{name}; .type __wrap_{name}, @function
            __wrap_{name}: jmp __real_{name}@PLT\n"
        )
    };
    include_str!("src/sys/lazy-imports.txt").lines().map(stub).collect()
}

/// Takes weak symbols out of the imports.
fn leave_null(names: &[&str]) -> String {
    let stub = |name| {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap={name}");
        // Hidden and never defined, so the linker settles on null. Unused, it would be left out.
        format!(
            ".section .data.__wrap_{name}, \"aw\"
            .weak __wrap_{name}; .hidden __wrap_{name}; .quad __wrap_{name}\n"
        )
    };
    names.iter().map(stub).collect()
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

/// Cargo installs no libraries and cannot order a binary after its own package's cdylib, so a
/// second Cargo builds the optimised libraries for the command to embed and the tests to load.
fn build_libraries(out: &Path) {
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
    let profile = ours.split("\n[").find(|table| table.starts_with("profile.release]"));
    let profile = profile.expect("Cargo.toml has a release profile");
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

/// Each folder under `src` with a `cbindgen.toml` gets a header named after it, from its
/// `layout.rs` and `ffi.rs`.
#[cfg(feature = "headers")]
fn generate_headers(parent: &Path, include: &Path) {
    for entry in fs::read_dir(parent).expect("src is readable").flatten() {
        let folder = entry.path();
        if folder.is_dir() {
            generate_headers(&folder, include);
        }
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
}

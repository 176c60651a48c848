//! The built libraries as files: what they export, need and cost, and what they link beside.

mod common;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use common::{
    Run, announce, c_compiler, command, entries, have, report, scratch, shared_library, source,
    static_library,
};

/// The newest glibc that `docs/linking.md` says a build can need.
const GLIBC_FLOOR: [u32; 2] = [2, 35];

type Symbols = BTreeSet<String>;

/// Each list in `abi`, by its host.
fn export_lists() -> Vec<(String, Symbols)> {
    let read = |list: PathBuf| {
        let host = list.file_stem().unwrap().to_str().unwrap().to_owned();
        (host, fs::read_to_string(list).unwrap().lines().map(str::to_owned).collect())
    };
    entries(&source("abi")).into_iter().map(read).collect()
}

fn all_exports() -> Symbols {
    export_lists().into_iter().flat_map(|(_, symbols)| symbols).collect()
}

fn readelf(option: &str, file: &Path) -> String {
    command("readelf").env("LC_ALL", "C").args(["--wide", option]).arg(file).text()
}

/// The global symbols that a file defines in its table `--syms` or `--dyn-syms`.
fn defined(table: &str, file: &Path) -> Symbols {
    let global = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, _, "GLOBAL" | "WEAK", _, section, name] if section != "UND" => Some(name.into()),
        _ => None,
    };
    readelf(table, file).lines().filter_map(global).collect()
}

/// The archive as CMake installs it.
fn sealed_archive() -> &'static Path {
    static ARCHIVE: OnceLock<PathBuf> = OnceLock::new();
    ARCHIVE.get_or_init(|| {
        // Test processes may run side by side, so the file appears whole.
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let draft = tempfile::NamedTempFile::new_in(folder).unwrap();
        command(source("cmake/seal-archive")).arg(static_library()).arg(draft.path()).succeed();
        let sealed = folder.join("libdropstat-sealed.a");
        draft.persist(&sealed).unwrap();
        sealed
    })
}

fn both_archives() -> [PathBuf; 2] {
    [static_library(), sealed_archive().to_owned()]
}

/// A link of `c-tests/link/<program>.c` that asks for `symbols`.
fn link<'a>(program: &str, symbols: impl IntoIterator<Item = &'a String>, to: &Path) -> Command {
    let mut linker = c_compiler("gcc");
    linker.arg(source(&format!("c-tests/link/{program}.c"))).args(["-pthread", "-o"]).arg(to);
    // Copying the debugging sections of Rust's runtime would be most of the work.
    linker.arg("-Wl,--strip-debug");
    linker.args(symbols.into_iter().map(|symbol| format!("-Wl,-u,{symbol}")));
    linker
}

/// Fails unless the program succeeds, and records the one event that it counts.
#[track_caller]
fn assert_counts(program: &mut Command) {
    let recording = scratch();
    assert_eq!(program.env("DROPSTAT_DIR", recording.path()).succeed().stderr, b"");
    assert_eq!(
        report(recording.path(), "counter"),
        [serde_json::json!({"counter": "ran", "count": 1})]
    );
}

#[test]
fn the_shared_library_exports_exactly_the_committed_lists() {
    assert_eq!(defined("--dyn-syms", &shared_library()), all_exports());
    let listed: usize = export_lists().iter().map(|(_, symbols)| symbols.len()).sum();
    assert_eq!(listed, all_exports().len(), "a symbol is in two lists");
}

#[test]
fn the_shared_library_has_its_soname_and_needs_only_the_c_library() {
    let dynamic = readelf("--dynamic", &shared_library());
    let values = |tag: &str| -> Vec<&str> {
        let lines = dynamic.lines().filter(|line| line.contains(tag));
        lines.map(|line| line.split(['[', ']']).nth(1).unwrap()).collect()
    };
    assert_eq!(values("(SONAME)"), ["libdropstat.so.0"]);
    let mut needed = values("(NEEDED)");
    needed.retain(|library| !library.starts_with("ld-linux"));
    assert_eq!(needed, ["libc.so.6"]);
    assert!(!dynamic.contains("TEXTREL") && !dynamic.contains("PATH)"), "{dynamic}");
}

#[test]
fn the_shared_library_keeps_to_the_documented_glibc_floor() {
    let symbols = readelf("--dyn-syms", &shared_library());
    let version = |line: &str| -> Option<Vec<u32>> {
        let number = line.split_once("@GLIBC_")?.1.split(' ').next()?;
        Some(number.split('.').map(|part| part.parse().unwrap()).collect())
    };
    let newest = symbols.lines().filter(|line| line.contains(" GLOBAL ")).filter_map(version).max();
    assert!(newest.as_ref().unwrap()[..] <= GLIBC_FLOOR[..], "needs glibc {newest:?}");
}

#[test]
fn loading_costs_at_most_one_and_a_half_empty_preloads() {
    if !have("valgrind") {
        return;
    }
    let folder = scratch();
    let [empty, ours] = ["nothing.so", "ourcopy.so"].map(|name| folder.path().join(name));
    command("gcc").args(["-shared", "-x", "c", "/dev/null", "-o"]).arg(&empty).succeed();
    fs::copy(shared_library(), &ours).unwrap();
    let instructions = |preload: &Path, recording: bool| -> f64 {
        let profile = folder.path().join("profile");
        // A small environment makes the empty preload as cheap as it gets.
        command("valgrind")
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .env("LD_PRELOAD", preload)
            .envs(recording.then_some(("DROPSTAT_DIR", folder.path())))
            .args(["--tool=callgrind", &format!("--callgrind-out-file={}", profile.display())])
            .arg("/bin/true")
            .succeed();
        let profile = fs::read_to_string(profile).unwrap();
        profile.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().parse().unwrap()
    };
    for recording in [false, true] {
        let (ours, empty) = (instructions(&ours, recording), instructions(&empty, recording));
        let ratio = ours / empty;
        announce(&format!(
            "/bin/true, recording {recording}: {ours} instructions, {empty} if empty: {ratio:.3}x"
        ));
        assert!(1.0 < ratio && ratio <= 1.5);
    }
}

#[test]
fn one_host_drags_in_no_other() {
    let folder = scratch();
    let program = folder.path().join("program");
    for (host, symbols) in export_lists() {
        link("empty", &symbols, &program).arg(sealed_archive()).succeed();
        assert_eq!(&defined("--syms", &program) & &all_exports(), symbols, "{host}");
        command(&program).succeed();
    }
}

#[test]
fn a_program_may_use_the_names_of_gccs_variables() {
    let folder = scratch();
    let program = folder.path().join("program");
    let others = export_lists().into_iter().filter(|(host, _)| host != "gcc");
    let others: Symbols = others.flat_map(|(_, symbols)| symbols).collect();
    for library in [sealed_archive(), &shared_library()] {
        link("gcc_namesakes", &others, &program).arg("-rdynamic").arg(library).succeed();
        assert_counts(command(&program).env("LD_PRELOAD", shared_library()));
    }
}

#[test]
fn the_counter_interface_leaves_a_host_its_own_statistics_functions() {
    let folder = scratch();
    let program = folder.path().join("program");
    let (_, counters) = export_lists().into_iter().find(|(host, _)| host == "counters").unwrap();
    let prefixed: Symbols = counters.into_iter().filter(|s| s.starts_with("dropstat_")).collect();
    for archive in both_archives() {
        link("empty", &prefixed, &program).arg(&archive).succeed();
        let linked = defined("--syms", &program);
        assert!(
            linked.is_superset(&prefixed) && !linked.contains("statistics_init"),
            "{archive:?}"
        );
    }
}

#[test]
fn the_sealed_archive_defines_no_name_that_could_be_someone_elses() {
    let mut symbols = defined("--syms", sealed_archive());
    symbols.retain(|symbol| !symbol.contains(".dropstat."));
    assert_eq!(symbols, all_exports());
}

#[test]
fn a_program_that_only_counts_grows_by_less_than_250_kb() {
    let folder = scratch();
    let [without, with] = ["empty", "counts"].map(|name| {
        let program = folder.path().join(name);
        let mut gcc = command("gcc");
        gcc.args(["-O2", "-s", "-I"])
            .args([source("include"), source(&format!("c-tests/link/{name}.c"))]);
        gcc.arg(sealed_archive()).arg("-o").arg(&program).succeed();
        fs::metadata(program).unwrap().len()
    });
    assert_counts(&mut command(folder.path().join("counts")));
    // On Arm the linker pads a file to pages of 64 KiB.
    let padding = if cfg!(target_arch = "aarch64") { 2 << 16 } else { 0 };
    assert!(with - without < 250_000 + padding, "{with} bytes, against {without}");
}

#[test]
fn each_size_of_the_counters_works_with_each_linker() {
    let folder = scratch();
    let program = folder.path().join("program");
    for linker in ["bfd", "gold", "lld"].into_iter().filter(|linker| have(&format!("ld.{linker}")))
    {
        for symbol in ["dropstat_flush", "dropstat_set_unit", "dropstat_span_begin"] {
            link("counts", [&symbol.to_owned()], &program)
                .arg(format!("-fuse-ld={linker}"))
                .arg(sealed_archive())
                .succeed();
            assert_counts(&mut command(&program));
        }
    }
}

#[test]
fn the_host_keeps_its_own_maths_library() {
    let folder = scratch();
    let program = folder.path().join("program");
    link("maths", &all_exports(), &program).arg(sealed_archive()).arg("-lm").succeed();
    assert_counts(&mut command(&program));
    link("maths", &all_exports(), &program).arg("-lm").arg(static_library()).succeed();
    assert_counts(&mut command(&program));
}

#[test]
fn the_sealed_archive_links_into_a_static_program_and_a_shared_library() {
    let folder = scratch();
    for kind in ["-shared", "-static"] {
        let mut linker = command("gcc");
        linker.arg(source("c-tests/link/counts.c")).args([kind, "-fPIC", "-pthread", "-o"]);
        linker.arg(folder.path().join(kind));
        linker.args(all_exports().iter().map(|symbol| format!("-Wl,-u,{symbol}")));
        linker.arg(sealed_archive()).succeed();
    }
    assert_counts(&mut command(folder.path().join("-static")));
    let mut exported = defined("--dyn-syms", &folder.path().join("-shared"));
    exported.remove("main");
    assert_eq!(exported, all_exports());
}

/// Links `ours` before and after another Rust archive, and runs both programs.
fn link_beside_rust(ours: &Path, rustc_options: &[&str]) {
    let folder = scratch();
    let (other, program) = (folder.path().join("libother.a"), folder.path().join("program"));
    // Name another Rust version's compiler to try that.
    let rustc = env::var_os("DROPSTAT_TEST_OTHER_RUSTC").filter(|_| ours == sealed_archive());
    // Under emulation, the compiler is still that of the machine itself.
    command(rustc.or_else(|| env::var_os("RUSTC")).unwrap_or("rustc".into()))
        .arg(format!("--target={}-unknown-linux-gnu", env::consts::ARCH))
        .args(["--crate-type=staticlib", "--edition=2021", "-o"])
        .args([&other, &source("c-tests/link/other.rs")])
        .args(rustc_options)
        .succeed();
    for archives in [[ours, &other], [&other, ours]] {
        link("beside_rust", &all_exports(), &program).args(archives).succeed();
        assert_eq!(command(&program).text(), "ours 3, theirs 45\n", "{archives:?}");
    }
}

#[test]
fn both_archives_link_beside_another_rust_archive() {
    for archive in both_archives() {
        link_beside_rust(&archive, &[]);
    }
}

#[test]
fn the_sealed_archive_leaves_other_rust_its_allocator_unwinding_and_lto() {
    link_beside_rust(sealed_archive(), &["--cfg=own_runtime"]);
    link_beside_rust(sealed_archive(), &["--cfg=own_runtime", "-Clto", "-Copt-level=1"]);
}

/// The recipe of `docs/linking.md`, which `scripts/relink-gcc` tries on the real compiler.
#[test]
fn the_archive_displaces_a_compilers_own_statistics() {
    let folder = scratch();
    let [host, stock, backend, program, dump] =
        ["host.o", "stock.o", "libbackend.a", "cc1", "dump"].map(|name| folder.path().join(name));
    for (name, object) in [("relinked_host", &host), ("stock_statistics", &stock)] {
        let mut compiler = c_compiler("g++");
        compiler.arg("-c").arg(source(&format!("c-tests/link/{name}.cc")));
        compiler.arg("-o").arg(object).succeed();
    }
    command("ar").arg("rcs").args([&backend, &stock]).succeed();
    let link_with = |flags: &[&str]| {
        let mut linker = c_compiler("g++");
        linker.args(flags).args([&host, &backend]).args(["-pthread", "-Wl,--strip-debug", "-o"]);
        linker.arg(&program).succeed();
    };
    let compile = || {
        let mut compiler = command(&program);
        compiler.arg("unit.c").arg(&dump);
        compiler
    };
    link_with(&[]);
    assert_eq!(compile().text(), "stock\n");

    // With plugin support GCC exports its symbols; without, it exports none.
    for (archive, exports) in both_archives().iter().zip(["-rdynamic", "-Wl,--strip-all"]) {
        link_with(&["-Wl,-u,_Z21statistics_early_initv", archive.to_str().unwrap(), exports]);
        for preload in [None, Some(("LD_PRELOAD", shared_library()))] {
            let recording = scratch();
            assert_eq!(compile().env("DROPSTAT_DIR", recording.path()).envs(preload).text(), "");
            let rows = r#"1 fre "Eliminated" "first" 6
1 fre "Eliminated" "second" 7
1 fre "RPO num BBs == 3" "(nofn)" 1
"#;
            assert_eq!(fs::read_to_string(&dump).unwrap(), rows);
            let counts = serde_json::json!([
                {"instance": "tree-fre1", "counter": "Eliminated", "count": 13},
                {"instance": "tree-fre1", "counter": "RPO num BBs", "count": 1},
            ]);
            assert_eq!(
                report(recording.path(), "instance,counter"),
                counts.as_array().unwrap()[..]
            );
            assert_eq!(entries(recording.path()).len(), 1);
        }
    }
}

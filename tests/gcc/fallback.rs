//! A compiler that we cannot patch is recorded through its own dump, with the same totals.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::common::{Run, command, entries, have, lua_sources, scratch, shared_library, source};
use crate::compiler::{Compile, Compiler, With, compilers, events_plugin, natives, small_source};
use crate::counts::{dumped, totals};
use crate::files::{self, file};
use crate::tree::Tree;

/// Records with `prepare` in force, and expects the dump route for this reason.
#[track_caller]
fn assert_falls_back(compiler: &Compiler, reason: &str, prepare: impl Fn(&mut Compile)) {
    let own = compiler.object(With::Nothing, &small_source(), &["-fdump-statistics-stats"]);
    let mut compile = compiler.compile(With::Recording);
    prepare(&mut compile);
    compile.command.arg("-c").arg(small_source());
    let ours = compile.succeed();
    let stderr = ours.stderr();
    assert!(stderr.contains(reason) && stderr.contains("route dump"), "{stderr}");
    ours.assert_files_are_in(&own, &compiler.driver);
    assert_eq!(totals(&ours), dumped(&own.dump()), "{}", compiler.driver);
}

/// The same, with a copy of cc1 whose bytes have been through `alter`.
#[track_caller]
fn assert_altered_falls_back(reason: &str, alter: impl Fn(&Path, &mut [u8])) {
    for compiler in natives() {
        let (folder, original) = (scratch(), compiler.program("cc1"));
        let mut bytes = fs::read(&original).unwrap();
        alter(&original, &mut bytes);
        // Written by another process: a child of ours could hold the file open, and so busy.
        let (staged, copy) = (folder.path().join("staged"), folder.path().join("cc1"));
        fs::write(&staged, bytes).unwrap();
        command("cp").args([&staged, &copy]).succeed();
        fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
        assert_falls_back(compiler, reason, |compile| {
            compile.command.arg("-B").arg(folder.path());
        });
    }
}

fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    memchr::memmem::find(bytes, wanted).unwrap()
}

/// Where an exported function starts in the file.
fn file_offset(program: &Path, symbol: &str) -> usize {
    let hex = |text: &str| usize::from_str_radix(text.trim_start_matches("0x"), 16).unwrap();
    let symbols = command("nm").arg("-D").arg(program).text();
    let address = hex(&symbols.lines().find(|line| line.contains(symbol)).unwrap()[..16]);
    let segments = command("readelf").arg("-lW").arg(program).text();
    let code = segments.lines().find(|line| line.contains("LOAD") && line.contains("R E")).unwrap();
    let fields: Vec<_> = code.split_whitespace().collect();
    address - hex(fields[2]) + hex(fields[1])
}

#[test]
fn without_exported_symbols() {
    assert_altered_falls_back("exports no symbols", |_, bytes| {
        for name in ["_Z15statistics_initv\0", "\0current_pass\0"] {
            bytes[find(bytes, name.as_bytes()) + 5] = b'X';
        }
    });
}

#[test]
fn a_compiler_that_is_too_old_gives_what_it_can_and_names_the_rest() {
    if !have("avr-gcc") {
        return;
    }
    let tree = Tree::new(&[("a.c", "")]);
    let recording =
        tree.record("avr-gcc -O2 -c a.c -o own.o; run avr-gcc -O2 -c a.c; cmp a.o own.o");
    let compile = file(&recording, "gcc");
    assert_eq!(compile.facts["target"], "avr");
    assert!(compile.absent.contains_key("stack") && compile.measures["memory"][0].1 > 0);
    assert_eq!(file(&recording, "as").measures["size"][0].0[..2], ["f0", "text"]);
}

#[test]
fn with_an_unknown_shape() {
    assert_altered_falls_back("unknown shape", |program, bytes| {
        let start = file_offset(program, "_Z26statistics_histogram_event");
        if cfg!(target_arch = "x86_64") {
            // The guard now tests a second flag too, which no compile here sets.
            bytes[start + find(&bytes[start..], &[0xf6, 0x05]) + 6] |= 0x20;
        } else {
            // Its `tbnz` now tests the next flag instead.
            let words = bytes[start..].as_chunks_mut::<4>().0;
            words.iter_mut().find(|word| word[3] == 0x37).unwrap()[2] |= 0x08;
        }
    });
}

#[test]
fn with_an_unknown_layout() {
    assert_altered_falls_back("layout is not that of", |program, bytes| {
        let start = file_offset(program, "_ZNK3gcc12pass_manager15get_pass_for_id");
        // It now returns its first argument, so every pass reads as something else.
        let (x86_64, aarch64) = ([0x48, 0x89, 0xf8, 0xc3], [0xc0, 0x03, 0x5f, 0xd6]);
        let code = if cfg!(target_arch = "x86_64") { x86_64 } else { aarch64 };
        bytes[start..start + 4].copy_from_slice(&code);
    });
}

#[test]
fn when_mprotect_is_refused() {
    let folder = scratch();
    let shim = folder.path().join("refuse.so");
    command("gcc")
        .args(["-shared", "-fPIC", "-o"])
        .args([&shim, &source("c-tests/gcc/refuse_mprotect.c")])
        .succeed();
    for compiler in compilers() {
        assert_falls_back(compiler, "mprotect failed", |compile| {
            compile
                .command
                .env("LD_PRELOAD", std::env::join_paths([&shim, &shared_library()]).unwrap());
        });
    }
}

#[test]
fn the_users_own_dumps_and_recorded_options_are_unchanged() {
    let source = lua_sources().join("lzio.c");
    for compiler in natives() {
        let counted = compiler.object(With::Nothing, &source, &["-g", "-fdump-statistics-stats"]);
        for options in [
            &[][..],
            &["-fdump-statistics"],
            &["-fdump-statistics-stats=mine"],
            // Not `-fopt-info-all`, which prints addresses.
            &["-fdump-tree-fre-stats", "-fopt-info-optimized-missed=notes"],
            &["-frecord-gcc-switches", "-pipe", "-MD"],
        ] {
            let options = &[options, &["-g"]].concat();
            let own = compiler.object(With::Nothing, &source, options);
            let ours = compiler.object(With::DumpRoute, &source, options);
            ours.assert_route("dump");
            own.assert_files_are_in(&ours, (&compiler.driver, options));
            assert_eq!(totals(&ours), dumped(&counted.dump()), "{} {options:?}", compiler.driver);
        }
    }
}

#[test]
fn a_fortran_program_does_not_list_our_option() {
    let folder = scratch();
    let program = folder.path().join("options.f90");
    fs::write(&program, "use iso_fortran_env\nprint *, compiler_options()\nend\n").unwrap();
    for compiler in natives().filter(|compiler| compiler.has("f951")) {
        let ours = compiler.object(With::DumpRoute, &program, &[]);
        ours.assert_route("dump");
        assert!(file(ours.recording.path(), "gcc").unit.ends_with("options.f90"));
        ours.assert_files_are_in(&compiler.object(With::Nothing, &program, &[]), &compiler.driver);
    }
}

#[test]
fn a_second_compile_appends_to_no_file() {
    let folder = scratch();
    let words = folder.path().join("words");
    fs::write(&words, "-fopt-info-optimized=notes -fdump-final-insns=insns").unwrap();
    for compiler in natives() {
        for variable in ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"] {
            let [own, ours] = [With::Nothing, With::MeasuresByDump].map(|with| {
                let mut compile = compiler.compile(with);
                compile.command.env(variable, "rules target").args(["-c", "-frecord-gcc-switches"]);
                compile.command.arg(format!("-Wp,@{}", words.display())).arg(small_source());
                compile.succeed()
            });
            assert!(ours.stderr().contains("from a second compile") && own.files.len() >= 3);
            own.assert_files_are_in(&ours, (&compiler.driver, variable));
            assert!(!totals(&ours).is_empty());
            assert!(file(ours.recording.path(), "as").measures["size"].len() > 1);
        }
        let with_plugin = [events_plugin(), "-frecord-gcc-switches"];
        let ours = compiler.object(With::DumpRoute, &small_source(), &with_plugin);
        let missing = files::read(&entries(ours.recording.path())[0]);
        assert!(missing.facts["missing"].contains("would run twice"), "{missing:?}");
    }
}

#[test]
fn standard_input_is_recorded_or_else_reported_missing() {
    let from_stdin = |options: &[&str]| {
        let mut compile = compilers()[0].compile(With::DumpRoute);
        let command = compile.command.args(["-c", "-x", "c", "-"]).args(options);
        command.stdin(fs::File::open(small_source()).unwrap());
        compile.succeed()
    };
    let cannot_be_read_twice = from_stdin(&["-fdump-statistics-stats"]);
    assert!(cannot_be_read_twice.stderr().contains("not recorded"));
    assert_eq!(entries(cannot_be_read_twice.recording.path())[0].extension().unwrap(), "partial");
    assert_eq!(totals(&from_stdin(&[])), dumped(&cannot_be_read_twice.dump()));
}

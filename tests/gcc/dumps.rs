//! Every dump, and the object, is byte for byte the compiler's own.

use std::path::Path;

use crate::common::{entries, lua_sources};
use crate::compiler::{Compiler, With, compilers, events_plugin, natives, small_source};
use crate::files::{self, files};

const MODES: [&[&str]; 9] = [
    &["-fdump-statistics"],
    &["-fdump-statistics-stats"],
    &["-fdump-statistics-details"],
    &["-fdump-statistics-details-stats"],
    &["-fdump-statistics=chosen.statistics"],
    &["-fdump-statistics-asmname"],
    &["-fdump-tree-fre-stats", "-fdump-rtl-combine-stats", "-fdump-ipa-inline-stats"],
    &["-fdump-tree-pre-stats", "-fdump-tree-fre1-stats", "-fdump-statistics"],
    &["-fdump-tree-fre-stats", "-fdump-statistics-stats=stdout"],
];

#[track_caller]
fn assert_same(compiler: &Compiler, source: &Path, options: &[&str], ways: &[With]) {
    // Addresses in pass dumps vary from run to run.
    let options = [options, &["-fdump-noaddr"]].concat();
    let own = compiler.object(With::Nothing, source, &options);
    assert!(own.files.len() > 1, "{options:?} gave no dump");
    for &with in ways {
        let ours = compiler.object(with, source, &options);
        ours.assert_route("patch");
        assert_eq!(files(ours.recording.path(), "gcc").len(), usize::from(with == With::Recording));
        assert!(ours.files.keys().eq(own.files.keys()));
        ours.assert_files_are_in(&own, (&compiler.driver, source, &options, with));
        assert!(ours.output.stdout == own.output.stdout);
    }
}

#[test]
fn every_mode_matches_with_recording_on_and_off() {
    for compiler in compilers() {
        for options in MODES {
            assert_same(compiler, &small_source(), options, &[With::DropIn, With::Recording]);
        }
    }
}

#[test]
fn large_units_match_in_every_language() {
    for compiler in natives() {
        for source in compiler.large_sources() {
            assert_same(compiler, &source, &["-fdump-statistics-asmname"], &[With::Recording]);
        }
    }
}

#[test]
fn rows_keep_their_order_while_tables_grow() {
    for compiler in natives() {
        for options in [MODES[0], MODES[1], MODES[2], MODES[7]] {
            let options = [options, &[events_plugin()]].concat();
            assert_same(compiler, &lua_sources().join("lstring.c"), &options, &[With::Recording]);
        }
    }
}

#[test]
fn misuse_is_an_internal_error_only_where_it_is_one_without_us() {
    for compiler in natives() {
        let run = |with, options: &[&str]| {
            let mut compile = compiler.compile(with);
            let command = compile.command.arg("-c").arg(small_source()).arg(events_plugin());
            let output = command.args(options).env("MISUSE", "1").output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
            let is_blamed =
                stderr.contains("internal compiler error: in statistics_histogram_event, at");
            // The compile's own file shows that the library was in it, and saw how it ended.
            let recorded = entries(compile.recording.path()).pop().map(|path| files::read(&path));
            let is_missing = recorded.map(|file| file.facts.contains_key("missing"));
            (output.status.code(), is_blamed, is_missing)
        };
        assert_eq!(run(With::Nothing, MODES[0]), (Some(1), true, None));
        assert_eq!(run(With::Recording, MODES[0]), (Some(1), true, Some(true)));
        assert_eq!(run(With::Recording, &[]), (Some(0), false, Some(false)));
    }
}

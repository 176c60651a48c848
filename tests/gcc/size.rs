//! Sizes are those that `nm -S` prints, and belong to the compile that fed the assembler.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::common::{Run, command, have, source};
use crate::compiler::{With, measured_source, natives, targets};
use crate::files::{File, file, files, units};
use crate::tree::Tree;

/// Each symbol's name, section and bytes.
type Sizes = BTreeSet<(String, String, i64)>;

fn listed(object: &Path) -> Sizes {
    let listing = command("nm").args(["-f", "sysv"]).arg(object).text();
    let symbols = listing.lines().filter_map(|line| {
        let columns: Vec<_> = line.split('|').map(str::trim).collect();
        let bytes = i64::from_str_radix(columns.get(4)?, 16).ok()?;
        // Its letter for a weak symbol does not show the section.
        let section = match columns[6].split('.').nth(1) {
            Some("tbss") | None => "bss",
            Some("tdata") => "data",
            Some(section) => section,
        };
        Some((columns[0].into(), section.into(), bytes))
    });
    symbols.collect()
}

/// `nm` lists no others.
fn is_sized_symbol((keys, bytes): &(Vec<String>, i64)) -> bool {
    *bytes > 0 && !keys[0].starts_with('[')
}

#[track_caller]
fn recorded(file: &File) -> Sizes {
    let rows = file.measures.get("size").unwrap_or_else(|| panic!("{file:?}"));
    assert!(!rows.is_empty());
    rows.iter()
        .filter(|row| is_sized_symbol(row))
        .map(|(keys, bytes)| (keys[0].clone(), keys[1].clone(), *bytes))
        .collect()
}

#[test]
fn every_target_and_language_agrees_with_nm_and_no_object_changes() {
    for compiler in targets() {
        let others = [("cc1plus", "c-tests/gcc/measured.cc"), ("f951", "src/cli/doctor/probe.f90")];
        let others = others.into_iter().filter(|(program, _)| compiler.has(program));
        for source in others.map(|(_, path)| source(path)).chain([measured_source()]) {
            for options in
                [&["-g"][..], &["-O0", "-pipe", "-ffunction-sections", "-fdata-sections"]]
            {
                let options = [options, &["-o", "unit.o"]].concat();
                let own = compiler.object(With::Nothing, &source, &options);
                let ours = compiler.object(With::Measures, &source, &options);
                let context = (&compiler.driver, &source, &options);
                ours.assert_files_are_in(&own, context);
                let assembled = file(ours.recording.path(), "as");
                assert_eq!(assembled.unit, file(ours.recording.path(), "gcc").unit);
                assert_eq!(recorded(&assembled), listed(&own.path("unit.o")), "{context:?}");
            }
        }
    }
}

#[test]
fn a_total_counts_copies_and_aliases_once_as_the_linker_does() {
    let shared = fs::read_to_string(source("c-tests/gcc/measured.cc")).unwrap();
    let tree = Tree::new(&[("shared.cc", &shared)]);
    let recording = tree.record(
        "for unit in one two; do printf '#define own %s\\n#include \"shared.cc\"\\n' $unit >$unit.cc; done
         run g++ -c one.cc two.cc; ld -r one.o two.o -o both.o",
    );
    let (mut apart, mut once) = (0, BTreeMap::new());
    for (keys, bytes) in files(&recording, "as")
        .iter()
        .flat_map(|file| &file.measures["size"])
        .filter(|row| is_sized_symbol(row))
    {
        match &keys[2][..] {
            "" => apart += bytes,
            identity => drop(once.insert(identity.to_owned(), *bytes)),
        }
    }
    let listing = command("nm").args(["-f", "sysv"]).arg(tree.path("both.o")).text();
    let places = listing.lines().filter_map(|line| {
        let columns: Vec<_> = line.split('|').collect();
        Some((columns.get(6)?.to_owned(), columns[1], i64::from_str_radix(columns[4], 16).ok()?))
    });
    let linked: i64 = places.collect::<BTreeSet<_>>().iter().map(|place| place.2).sum();
    assert!(once.len() > 5 && apart > 0);
    assert_eq!(apart + once.values().sum::<i64>(), linked);
}

#[test]
fn link_time_code_is_measured_where_it_is_made() {
    for compiler in natives().filter(|compiler| compiler.has("lto1")) {
        let mut compile = compiler.compile(With::Measures);
        compile.command.args(["-flto", "-shared", "-fPIC", "-nostdlib", "-o", "lib.so"]);
        compile.command.arg(measured_source());
        let ours = compile.succeed();
        let [slim, partition] = files(ours.recording.path(), "as").try_into().unwrap();
        assert!(slim.measures.is_empty() && slim.absent.is_empty(), "{slim:?}");
        assert_eq!(partition.unit, "lib.so.ltrans0");
        assert_eq!(recorded(&partition), listed(&ours.path("lib.so")), "{}", compiler.driver);
    }
}

#[test]
fn each_way_to_the_assembler_keeps_the_unit() {
    if !have("ccache") {
        return;
    }
    let tree = Tree::new(&[("one/a.c", ""), ("two/a.c", ""), ("options", "-pipe -o 'two/a.o'")]);
    for build in [
        "gcc -pipe -c one/a.c -o one/a.o & gcc -pipe -c two/a.c -o two/a.o; wait",
        "gcc -save-temps=obj -c one/a.c -o one/a.o; gcc -c two/a.c @options",
        "for a in one/a two/a; do gcc -S $a.c; as a.s -o $a.o; done",
        "for a in one/a two/a; do CCACHE_DIR=$TOP/cache ccache gcc -c $a.c -o $a.o; done",
        "for a in one/a two/a; do env -i PATH=$PATH $DROPSTAT cc gcc -c $a.c -o $a.o; done",
    ] {
        let recording = tree.record(&format!("run sh -c '{build}'"));
        let assembled = files(&recording, "as");
        assert_eq!(units(&recording, "as"), ["one/a.c", "two/a.c"], "{build}");
        for (file, object) in assembled.iter().zip(["one/a.o", "two/a.o"]) {
            assert_eq!(recorded(file), listed(&tree.path(object)), "{build}");
        }
    }
}

#[test]
fn assembly_written_by_hand_is_named_after_its_source() {
    let text = ".data\n.globl vectors\nvectors: .zero 64\n.size vectors, 64\n";
    let tree = Tree::new(&[("src/start.S", text), ("src/plain.s", text)]);
    for (options, source) in [("", "src/start.S"), ("-pipe", "src/start.S"), ("", "src/plain.s")] {
        let assembled = file(&tree.record(&format!("run gcc {options} -c {source} -o a.o")), "as");
        assert_eq!((&*assembled.unit, &*assembled.facts["output"]), (source, "a.o"));
        assert_eq!(recorded(&assembled), listed(&tree.path("a.o")));
    }
}

#[test]
fn code_that_was_not_measured_is_absent_and_not_zero() {
    let assembler = "#!/bin/sh\nDROPSTAT_DIR= exec as \"$@\"\n";
    let tree = Tree::new(&[("a.c", ""), ("tools/as", assembler)]);
    for options in ["-S", "-S -o /dev/null", "-c -o /dev/null", "-c -Btools", "-c -pipe -Btools"] {
        let recording = tree.record(&format!("chmod +x tools/as; run gcc {options} a.c"));
        let assembled = file(&recording, "as");
        assert_eq!(assembled.unit, "a.c");
        assert!(assembled.absent.contains_key("size") && !assembled.measures.contains_key("size"));
    }
}

#[test]
fn a_rejected_compile_and_a_question_to_a_tool_leave_nothing() {
    let tree = Tree::new(&[("a.c", ""), ("bad.c", "int f( {"), ("a.out", "an old program")]);
    let build = "gcc -c a.c; ! gcc -pipe -c bad.c; as --version; ld --version; ld -V";
    let recording = tree.record(&format!("run sh -c '{build}'"));
    assert_eq!(units(&recording, "as"), ["a.c"]);
    assert!(files(&recording, "ld").is_empty());
}

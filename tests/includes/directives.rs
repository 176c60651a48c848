//! The `directives` measure.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::common::have;
use crate::tree::Tree;

type Directives = BTreeMap<(PathBuf, i64), i64>;

/// How often `-E -dI` shows each line, and the header that it then enters, if any.
fn shown(tree: &Tree, text: &str) -> (Directives, BTreeMap<(PathBuf, i64), PathBuf>) {
    let (mut all, mut entered) = (Directives::new(), BTreeMap::new());
    let (mut file, mut number, mut last) = (None, 0, None);
    for line in text.lines() {
        if let [marker, name, flags] = line.splitn(3, '"').collect::<Vec<_>>()[..]
            && let Some(Ok(next)) = marker.strip_prefix("# ").map(|it| it.trim().parse())
        {
            (file, number) = (tree.path(name).canonicalize().ok(), next);
            entered.extend(last.take_if(|_| flags.starts_with(" 1")).zip(file.clone()));
            continue;
        }
        if let Some(file) = file.as_ref().filter(|_| line.trim_start().starts_with("#include")) {
            last = Some((file.clone(), number));
            *all.entry((file.clone(), number)).or_default() += 1;
        }
        number += 1;
    }
    (all, entered)
}

#[test]
fn they_are_those_that_the_preprocessor_shows() {
    let tree = Tree::new(&[
        (
            "main.cc",
            "#include \"one/same.h\"\n#include \"two/user.h\"\n#define NAME <map>\n#include NAME\n#include <cmath>\n#include <map>\n#include \"a b.h\"\n",
        ),
        ("one/same.h", "#pragma once\n#include <same.h>\n"),
        ("two/same.h", "#pragma once\n#include <vector>\n#include \"../one/same.h\"\n"),
        (
            "two/user.h",
            "#include \"same.h\"\n#if __has_include(<list>) && 0\n#include <list>\n#endif\n",
        ),
        ("a b.h", "#include <one/same.h>\n"),
        ("forced.h", "#include <stddef.h>\n"),
    ]);
    for compiler in ["g++", "g++-11", "clang++", "clang++-19"].into_iter().filter(|it| have(it)) {
        let command = format!("{compiler} -Itwo -I. -include forced.h main.cc");
        tree.run(&format!("{command} -E -dI -o shown; dropstat run -- {command} -c"));
        let (expected, entered) = shown(&tree, &tree.read("shown"));
        let (mut found, mut forced) = (Directives::new(), Vec::new());
        for row in tree.rows("", "directives", "file,line,header") {
            let [file, header] = ["file", "header"]
                .map(|key| tree.path(row[key].as_str().unwrap()).canonicalize().unwrap());
            let Some(line) = row["line"].as_i64() else {
                forced.push(header);
                continue;
            };
            assert!(
                entered.get(&(file.clone(), line)).is_none_or(|it| *it == header),
                "{compiler}: {row}"
            );
            *found.entry((file, line)).or_default() += row["count"].as_i64().unwrap();
        }
        assert!(
            expected.len() > 100 && forced.iter().any(|it| it.ends_with("forced.h")),
            "{compiler}"
        );
        assert_eq!(found, expected, "{compiler}");
        // No line marker shows where a skipped one leads.
        let skipped = tree.rows("--where file=two/user.h", "directives", "header,outcome");
        assert_eq!(
            (&skipped[0]["header"], &skipped[0]["outcome"]),
            (&"two/same.h".into(), &"skipped".into())
        );
    }
}

#[test]
fn a_preprocessed_source_says_that_it_has_none() {
    let tree = Tree::new(&[("a.c", "#include <stdio.h>\n")]);
    for compiler in ["gcc", "clang"].into_iter().filter(|it| have(it)) {
        tree.run(&format!("{compiler} -E a.c -o a.i; dropstat run -- {compiler} -c a.i"));
        tree.expect("dropstat report --measure include", 2, &["came preprocessed"]);
    }
}

#[test]
fn each_includer_of_an_unguarded_header_pays_for_its_own_reading() {
    let tree = Tree::new(&[
        ("list.def", &String::from_iter((0..400).map(|it| format!("X(n{it})\n")))),
        (
            "costly.h",
            "#define X(n) static inline int n(int a) { return a * a + a / 3 - (a << 2) + (a ^ 7) * (a | 9); }\n#include \"list.def\"\n#undef X\n",
        ),
        ("cheap.h", "#define X(n)\n#include \"list.def\"\n#undef X\n"),
        ("k.c", "#include \"costly.h\"\n#include \"cheap.h\"\n"),
    ]);
    tree.run("dropstat run -- gcc -c k.c");
    for (measure, key, value) in
        [("work", "header", "total_work"), ("include", "file", "nanoseconds")]
    {
        let rows = tree.rows("", measure, key);
        let of = |name: &str| crate::number(rows.iter().find(|it| it[key] == name).unwrap(), value);
        assert!(of("cheap.h") > 0.0 && 4.0 * of("cheap.h") < of("costly.h"), "{rows:?}");
    }
}

#[test]
fn a_chain_has_all_that_its_header_includes() {
    let tree = Tree::new(&[("a.h", "#include <string>\n"), ("u.cc", "#include \"a.h\"\n")]);
    tree.run("dropstat run -- g++ -c u.cc");
    let total = |key| {
        tree.rows("--where 'header=*/string' --sort total", "work", key)[0]["total_work"].clone()
    };
    assert_eq!(total("header_chain"), total("header"));
}

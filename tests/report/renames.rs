//! A gate does not trip on a name.

use std::fs;

use serde_json::json;

use crate::compiled::{framed, looping};
use crate::{Desk, recording};

const RULES: [&str; 6] = [
    "size/function:any:0",
    "size/source:any:0",
    "size/unit:any:0",
    "stack/function:any:0",
    "count/function:any:0",
    "count/unit,source:any:0",
];

fn statics(sizes: &[usize]) -> String {
    let function =
        |bytes| format!("char *f{bytes}(void) {{ static char buf[{bytes}]; return buf; }}\n");
    sizes.iter().map(function).collect()
}

#[track_caller]
fn assert_nothing_differs(desk: &Desk) {
    desk.gate(&RULES.join(" --fail-on ")).ends(0);
    for measure in ["size", "stack", "count"] {
        assert_eq!(
            desk.json(&format!("diff old new --measure {measure} --by unit,function")),
            json!([])
        );
    }
}

#[test]
fn a_renamed_function_is_the_same_function() {
    let desk = Desk::new();
    let other = framed("step", "other", 900);
    desk.compile("old", &[("a.c", &(framed("step", "f", 400) + &looping("sum"))), ("b.c", &other)]);
    desk.compile(
        "new",
        &[("a.c", &(framed("stride", "f", 400) + &looping("add"))), ("b.c", &other)],
    );
    assert_nothing_differs(&desk);
    desk.run("summary old new").prints("Taken as renamed: step → stride, sum → add.");

    // Nothing tells one that also grew from one that is new.
    desk.compile(
        "new",
        &[("a.c", &(framed("stride", "f", 800) + &looping("add"))), ("b.c", &other)],
    );
    desk.gate("stack/function:up:256").ends(1).says("stride");
}

#[test]
fn a_renamed_file_is_the_same_unit_even_if_it_grew() {
    let desk = Desk::new();
    let text = framed("step", "f", 400) + &looping("sum");
    desk.compile("old", &[("a.c", &text)]).compile("new", &[("lib/b.c", &text)]);
    assert_nothing_differs(&desk);
    assert!(
        !desk
            .run("diff old new --measure memory")
            .prints("a.c → lib/b.c")
            .stderr
            .contains("different units")
    );
    desk.compile("new", &[("lib/b.c", &(text + "const char table[50] = { 1 };"))]);
    desk.gate("size/unit:up:50").ends(0);
    desk.gate("size/unit:up:49").ends(1).says("the size of lib/b.c went up");
}

#[test]
fn a_file_and_all_that_it_holds_may_be_renamed_at_once() {
    let desk = Desk::new();
    desk.compile("old", &[("a.c", &(framed("a1", "a2", 400) + &looping("a3")))]);
    desk.compile("new", &[("b.c", &(framed("b1", "b2", 400) + &looping("b3")))]);
    assert_nothing_differs(&desk);
}

#[test]
fn a_function_that_moves_to_another_file_is_no_larger_for_it() {
    let desk = Desk::new();
    let [moved, namesake, stays] =
        [framed("step", "f", 400), framed("step", "g", 900), looping("h")];
    desk.compile(
        "old",
        &[("a.c", &(moved.clone() + &stays)), ("b.c", &namesake), ("c.c", "int c;")],
    );
    desk.compile("new", &[("a.c", &stays), ("b.c", &namesake), ("c.c", &(moved + "int c;"))]);
    desk.gate("stack/function:up:0 --fail-on size/function:up:0").ends(0);
    desk.gate("size/unit:up:0").ends(1).says("c.c");
}

#[test]
fn statics_are_followed_through_any_renumbering() {
    let desk = Desk::new();
    desk.compile("old", &[("a.c", &statics(&[3000, 500])), ("b.c", &statics(&[700]))]);
    for (sizes, status) in [
        (&[500, 3000][..], 0),
        (&[3000, 500, 8], 0),
        (&[8, 3000, 9, 500], 0),
        (&[3010, 500, 8], 0),
        (&[3000], 0),
        (&[500], 0),
        (&[4000, 500, 8], 1),
        (&[3000, 900], 1),
        (&[3000, 500, 400], 1),
    ] {
        desk.compile("new", &[("a.c", &statics(sizes)), ("b.c", &statics(&[700]))]);
        assert_eq!(
            desk.run("diff old new --fail-on size/function:up:256").status,
            status,
            "{sizes:?}"
        );
    }
}

#[test]
fn an_inline_function_is_one_function_in_all_its_units() {
    let desk = Desk::new();
    let unit = |shared: &str, own: &str| {
        format!(
            "void fill(char *); __attribute__((noinline)) inline int {shared}() {{ char b[999]; fill(b); return b[1]; }} int {own}() {{ return {shared}(); }}"
        )
    };
    desk.compile("old", &[("a.cc", &unit("s", "a")), ("b.cc", &unit("s", "b"))]);
    desk.compile(
        "new",
        &[("a.cc", &unit("t", "a")), ("b.cc", &unit("t", "b")), ("c.cc", &unit("t", "c"))],
    );
    desk.gate("stack/function:up:256 --fail-on size/function:up:16").ends(0);
}

#[test]
fn clones_are_paired_in_every_format_and_without_symbols() {
    let desk = Desk::new();
    for (side, clone) in [("old", "w.isra.0"), ("new", "w.isra.4")] {
        desk.put(
            format!("{side}/1.dropstat"),
            recording("a.c", &[(clone, "fre1", "Eliminated", None, 7)]),
        );
    }
    assert_eq!(desk.rows("diff old new --by function"), [""; 0]);
    desk.run("diff old new --by function").prints("No differences in 1 row");
}

#[test]
fn a_value_of_zero_is_neither_new_nor_gone() {
    let desk = Desk::new();
    for (side, counts) in [("old", [5, 0]), ("new", [0, 7])] {
        let rows =
            [("f", "fre1", "Falls", None, counts[0]), ("f", "fre1", "Rises", None, counts[1])];
        desk.put(format!("{side}/1.dropstat"), recording("a.c", &rows));
    }
    desk.run("diff old new").prints("down 5  -100.0%").prints("up 7   from 0");
}

#[test]
fn a_saved_report_counts_aliases_once_and_may_have_any_name() {
    let desk = Desk::new();
    let aliased = |bytes| {
        format!(
            "const char t[{bytes}] = {{ 1 }}; extern const char u[{bytes}] __attribute__((alias(\"t\")));"
        )
    };
    desk.compile("old", &[("a.c", &aliased(4000))]).compile("new", &[("a.c", &aliased(4100))]);
    for name in ["saved.json", "saved", "saved.dropstat", "saved.statistics", "saved.o"] {
        desk.put(name, desk.run("report old --measure size --format json").stdout);
        desk.run(&format!("diff {name} old --fail-on size:any:0")).ends(0);
        desk.run(&format!("diff new {name} --fail-on size:any:99"))
            .ends(1)
            .says("from 4,100 to 4,000");
        fs::remove_file(desk.path(name)).unwrap();
    }
    desk.put("sections", desk.run("report new --measure size --by section --format json").stdout);
    assert_eq!(desk.rows("diff old sections --measure size"), ["rodata,4000,4100"]);
}

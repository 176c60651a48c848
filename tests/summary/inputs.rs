//! Inputs other than a plain run's.

use dropstat::record::{Combine, Field, Key, KeyKind, Measure, Origin, Writer};

use crate::common::{Run, have, report, source};
use crate::{Project, assert_says, repeated, size_of};

#[test]
fn version_1_mercury_and_firm_give_their_highest_counters() {
    let project = Project::new();
    let recordings =
        ["gcc", "mercury"].map(|it| format!("tests/fixtures/v1/recording/{it}.dropstat"));
    for path in [&recordings[0], &recordings[1], "tests/samples/rotate.ev"].map(source) {
        let (summary, text) =
            (project.json(&[path.to_str().unwrap()]), project.summary(&[path.to_str().unwrap()]));
        let top = summary.first("counters");
        let keys = if top["function"].is_null() { "pass,counter" } else { "function,pass,counter" };
        let rows = report(&path, keys);
        let highest = rows.iter().find(|row| !row["counter"].as_str().unwrap().starts_with("RPO"));
        assert_eq!(top["count"], highest.unwrap()["count"], "{text}");
        project.paste_commands(&text);
    }
}

#[test]
fn an_object_and_a_saved_report_give_sizes() {
    let project = Project::new();
    project.write("a.c", "char table[900] = {1};\nint f(int i) { return table[i]; }");
    project
        .shell("gcc -fno-asynchronous-unwind-tables -c a.c; dropstat report a.o --measure size --format json > a.json")
        .succeed();
    for path in ["a.o", "a.json"] {
        let summary = project.json(&[path]);
        assert_eq!(summary.first("total")["bytes"], 900 + size_of(&project, "a.o", "f"));
        assert_eq!(summary.first("size")["source"], "table");
        project.paste_commands(&project.summary(&[path]));
    }
}

#[test]
fn a_row_that_adds_up_namesakes_says_so() {
    let project = Project::new();
    for unit in ["a", "b"] {
        let source = format!(
            "static char buf[500]; inline char shared[700]; char *{unit}[] = {{buf, shared}};"
        );
        project.write(&format!("{unit}.cc"), source);
    }
    project.record(&[], "g++ -std=c++17 -c a.cc b.cc");
    assert_says(
        &project.summary(&[]),
        &["1,000 bytes", "buf  (bss, sum over 2 units)\n", "  shared  (bss)\n"],
    );
}

#[test]
fn a_folder_of_clang_traces_and_objects_counts_each_unit_once() {
    if !have("clang++") {
        return;
    }
    let project = Project::new();
    project.write("heavy.h", repeated(1000, "struct S# { int f() { return #; } };\n"));
    for unit in ["a", "b"] {
        project.write(&format!("{unit}.cc"), format!("#include \"heavy.h\"\nint {unit};"));
    }
    project.shell("clang++ -ftime-trace -c a.cc b.cc").succeed();
    let summary = project.json(&["."]);
    assert!(summary.first("headers")["header"].as_str().unwrap().ends_with("heavy.h"));
    assert_eq!(summary.all("size").len(), 2);
    assert!(summary.all("warning").is_empty() && summary.all("advice").is_empty(), "{summary:?}");
    let text = project.summary(&["."]);
    assert_says(&text, &[".: 2 units", "wall-clock"]);
    project.paste_commands(&text);
}

/// A recording with these milliseconds by function, sampled every 4 ms.
fn sampled(functions: &[(&str, i64)]) -> Vec<u8> {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"", route: b"test" });
    writer.unit(b"a.c");
    let cpu = writer.measure(Measure {
        name: "cpu",
        unit: "nanoseconds",
        about: "",
        combine: Combine::Sum,
        sampling_period: 4_000_000,
        default_keys: "function",
        keys: &[Key::new("function", KeyKind::Symbol)],
    });
    for &(function, milliseconds) in functions {
        let name = writer.text(function.as_bytes());
        writer.row(cpu, &[Field::Text(name)], milliseconds * 1_000_000);
    }
    writer.finish()
}

#[test]
fn the_sampling_error_shows_where_it_could_change_a_conclusion() {
    let project = Project::new();
    project.write(
        "old.dropstat",
        sampled(&[("clear", 9000), ("close", 1000), ("near", 980), ("chance", 8)]),
    );
    project.write("new.dropstat", sampled(&[("clear", 9100), ("close", 3000), ("near", 900)]));
    let text = project.summary(&["old.dropstat"]);
    let has_error = |name| text.lines().find(|line| line.contains(name)).map(|it| it.contains('±'));
    let expected = [Some(false), Some(true), Some(true), None];
    assert_eq!(["clear", "close", "near", "chance"].map(has_error), expected, "{text}");

    let changes = project.json(&["old.dropstat", "new.dropstat"]);
    let moved: Vec<_> = changes.all("functions").iter().map(|row| &row["source"]).collect();
    assert_eq!(moved, ["close"]);
}

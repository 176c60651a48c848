//! `dropstat summary OLD NEW`.

use crate::common::Run;
use crate::{Project, assert_says, repeated, size_of};

#[test]
fn the_options_come_first_and_a_change_in_size_has_its_decisions() {
    let project = Project::new();
    let calls = repeated(6, "    x += step(p + #, x);\n");
    let step = "static int step(int *p, int x) { return p[0] * x + (p[1] ^ x) / 3; }";
    project.write("a.c", format!("{step}\nint walk(int *p, int x) {{\n{calls}    return x;\n}}\n"));
    project.record(&["--remarks", "-o", "old one"], "gcc -O2 -fno-inline -c a.c -o old.o");
    project.record(&["--remarks", "-o", "new"], "gcc -O2 -c a.c -o new.o");

    let summary = project.json(&["old one", "new"]);
    assert_eq!(summary.0[0]["text"], "The options differ in 1 unit: removed -fno-inline.");
    let walk = summary.all("size").into_iter().find(|row| row["source"] == "walk").unwrap();
    assert_eq!(walk["old_bytes"], size_of(&project, "old.o", "walk"));
    assert_eq!(walk["new_bytes"], size_of(&project, "new.o", "walk"));
    assert_says(walk["reasons"].as_str().unwrap(), &["a.c:3", "step", "inlined"]);

    let text = project.summary(&["old one", "new"]);
    assert!(text.lines().nth(1).unwrap().starts_with("The options differ"), "{text}");
    assert_says(&text, &["dropstat why walk 'old one' new"]);
    project.paste_commands(&text);
    let comment = project.summary(&["old one", "new", "--format", "markdown"]);
    assert_says(&comment, &["The options differ", "| `walk` | up ", "a.c:3"]);

    assert_says(&project.summary(&["new", "new"]), &["as before", "Nothing differs"]);
}

#[test]
fn a_comment_fits_a_pull_request_and_its_names_stay_text() {
    let project = Project::new();
    let name = format!("v#_@me|`<b>`_{}", "long".repeat(25));
    for (file, bytes) in [("old", 8), ("new", 16)] {
        let symbol = format!(".data\n.size \"{name}\", {bytes}\n\"{name}\": .zero {bytes}\n");
        let typed = symbol.replace(".size", &format!(".type \"{name}\", STT_OBJECT\n.size"));
        project.write(&format!("{file}.s"), repeated(1500, &typed));
        project.shell(&format!("as {file}.s -o {file}.o")).succeed();
    }
    let comment = project.summary(&["old.o", "new.o", "--top", "0", "--format", "markdown"]);
    assert!((30_000..65_536).contains(&comment.len()), "{}", comment.len());
    let row = format!("| ``v0_@me\\|`<b>`_{}`` | up 8 bytes | +100.0% |", "long".repeat(25));
    assert_says(&comment, &["12,000 → 24,000 bytes", &row, "more would not fit", "dropstat diff"]);
}

#[test]
fn builds_with_no_measure_in_common_are_refused() {
    let project = Project::new();
    project.write("a.c", "int f(int a) { return a * 2; }");
    project.record(&["--only", "count"], "gcc -O2 -c a.c");
    let output = project.dropstat(&["summary", "dropstat.out", "a.o"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_says(&String::from_utf8_lossy(&output.stderr), &["has count", "a.o has size"]);
}

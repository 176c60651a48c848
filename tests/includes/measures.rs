//! The `include` and `rebuild` measures, and the questions that they answer.

use crate::common::have;
use crate::tree::Tree;
use crate::{heavy, number, of_topic};

/// `shared.h` comes into each unit by two lines, and `lone.h` by one.
fn project() -> Tree {
    let unit = "#include \"a.h\"\n#include \"b.h\"\nint x;\n";
    Tree::new(&[
        ("shared.h", &heavy("shared", 3000)),
        ("lone.h", &heavy("lone", 1000)),
        ("a.h", "#pragma once\n#include \"shared.h\"\n#include \"lone.h\"\n"),
        ("b.h", "#pragma once\n\n#include \"shared.h\"\n"),
        ("u1.c", unit),
        ("u2.c", unit),
        ("u3.c", "#include \"lone.h\"\n"),
    ])
}

const BUILD: &str = "gcc -c u1.c u2.c u3.c";

fn saving(tree: &Tree, input: &str, file: &str, line: i64) -> f64 {
    let rows = tree.rows(input, "include", "file,line,header");
    number(rows.iter().find(|it| it["file"] == file && it["line"] == line).unwrap(), "nanoseconds")
}

#[test]
fn a_line_saves_what_its_removal_does() {
    let tree = project();
    let record = |name: &str, edit: &str| {
        tree.run(&format!("cp a.h a.old; cp b.h b.old; {edit}; dropstat run -o {name} -- {BUILD}; mv a.old a.h; mv b.old b.h"));
        tree.rows(name, "work", "unit").iter().map(|it| number(it, "work")).sum::<f64>()
    };
    let whole = record("whole", ":");
    let [lone, one, both] =
        [("lone", "sed -i 3d a.h"), ("one", "sed -i 2d a.h"), ("both", "sed -i /shared/d a.h b.h")]
            .map(|it| whole - record(it.0, it.1));
    assert!(
        one.abs() < 0.02 * both
            && saving(&tree, "whole", "a.h", 2) == 0.0
            && saving(&tree, "whole", "b.h", 3) == 0.0
    );

    let summary = tree.json("summary whole --top 9");
    let group =
        of_topic(&summary, "includes").into_iter().find(|it| it["header"] == "shared.h").unwrap();
    assert_eq!(group["lines"], "a.h:2 \"shared.h\"\nb.h:3 \"shared.h\"");
    let predicted = number(group, "nanoseconds") / saving(&tree, "whole", "a.h", 3);
    assert!((predicted / (both / lone) - 1.0).abs() < 0.15, "{predicted} against {}", both / lone);
    tree.expect("dropstat report whole --measure include", 0, &["save only together", "b.h:3"]);
    tree.expect(
        "dropstat why shared.h whole",
        0,
        &["in 2 compiles", "all 2 lines", "a.h:2", "b.h:3"],
    );
    tree.expect("dropstat why absent.h whole", 2, &["no header matches"]);

    // The lines below the one that came have moved, and are the same lines.
    let changes = tree.json("diff one whole --measure include");
    assert!(
        changes.iter().all(|it| it["header"] != "lone.h" || number(it, "old_nanoseconds") > 0.0),
        "{changes:?}"
    );
    tree.expect(
        "dropstat diff lone whole --measure work",
        0,
        &["New #include: a.h:3 \"lone.h\" adds"],
    );
    tree.expect("dropstat diff whole lone --measure work", 0, &["Removed #include: a.h:3"]);
    tree.expect(
        "dropstat summary both whole",
        0,
        &["New #include lines", "a.h:2 \"shared.h\"", "together with b.h:3"],
    );
    tree.run("dropstat export lone --format baseline -o baseline");
    tree.expect("dropstat diff baseline whole --fail-on work:up:2%", 1, &["#include at a.h:3"]);
    tree.expect("dropstat diff lone whole --fail-on include:up:2%", 2, &["has no total"]);
    assert_eq!(
        tree.rows("baseline", "include", "file,line,header").len(),
        tree.rows("lone", "include", "file,line,header").len()
    );
}

#[test]
fn a_header_rebuilds_the_units_that_depend_on_it() {
    let tree = project();
    for compiler in ["gcc", "clang"].into_iter().filter(|it| have(it)) {
        tree.run(&format!("dropstat run -- {compiler} -c u1.c u2.c u3.c"));
        let (units, headers) = (tree.rows("", "cpu", "unit"), tree.rows("", "rebuild", "header"));
        let time = |names: &str| {
            units
                .iter()
                .filter(|it| names.contains(it["unit"].as_str().unwrap()))
                .map(|it| number(it, "nanoseconds"))
                .sum::<f64>()
        };
        let of = |name: &str| {
            number(headers.iter().find(|it| it["header"] == name).unwrap(), "nanoseconds")
        };
        assert_eq!([of("b.h"), of("lone.h")], [time("u1.c u2.c"), time("u1.c u2.c u3.c")]);
    }
}

#[test]
fn what_a_precompiled_header_holds_rebuilds_its_users() {
    let tree = project();
    tree.run("dropstat run -- sh -c 'gcc -x c-header a.h; gcc -c u1.c; gcc -c -include a.h u3.c'");
    let rows = tree.rows("--where header=shared.h", "rebuild", "unit");
    let mut units = Vec::from_iter(rows.iter().map(|it| it["unit"].as_str().unwrap()));
    units.sort_unstable();
    assert_eq!(units, ["a.h", "u1.c", "u3.c"]);
}

#[test]
fn in_a_checkout_a_header_is_weighed_by_its_changes() {
    let tree = project();
    let commit = "git -c user.name=a -c user.email=a@example.invalid commit -qam change";
    tree.run(&format!("git init -q .; git add .; {commit}; for it in b.h b.h b.h lone.h; do echo >>$it; {commit}; done; dropstat run -- {BUILD}"));
    let rows = tree.json("report --measure rebuild --sort weighted");
    assert_eq!(
        (&rows[0]["header"], &rows[0]["changes"], &rows[1]["changes"]),
        (&"b.h".into(), &3.into(), &1.into())
    );
    assert_eq!(number(&rows[0], "weighted_nanoseconds"), 3.0 * number(&rows[0], "nanoseconds"));
    tree.expect("dropstat summary", 0, &["b.h  (changed in 3 of the last 5 commits)"]);
}

#[test]
fn another_compilers_headers_are_the_same_headers() {
    let tree = Tree::new(&[("u.cc", "#include <vector>\n")]);
    if have("g++-11") && have("g++-12") {
        tree.run("dropstat run -o old -- g++-11 -c u.cc; dropstat run -o new -- g++-12 -c u.cc");
        let rows = tree.json("diff old new --measure work --by header --where 'header=*/vector'");
        assert!(
            rows.len() == 1
                && number(&rows[0], "old_total_work") > 0.0
                && number(&rows[0], "new_total_work") > 0.0,
            "{rows:?}"
        );
    }
}

#[test]
fn a_rule_on_each_header_passes_over_the_systems() {
    let source = heavy("a", 9000) + "#include \"own.h\"\n";
    let tree = Tree::new(&[("own.h", ""), ("a.c", &source)]);
    tree.run("dropstat run --only work -o old -- gcc -c a.c");
    tree.write("own.h", "#include <stddef.h>\n");
    tree.run("dropstat run --only work -o new -- gcc -c a.c");
    let gate = "dropstat diff old new --measure rebuild --fail-on rebuild/header:up:90%";
    tree.expect(gate, 0, &[]);
    tree.expect(&format!("{gate} --system-headers"), 1, &["stddef.h"]);
}

#[test]
fn a_summary_leaves_out_the_lines_of_probes() {
    let tree = project();
    tree.write("conftest.c", "#include \"shared.h\"\n");
    tree.run("dropstat run -- gcc -c conftest.c u1.c u3.c");
    let said = tree.expect("dropstat summary --top 9", 0, &["u3.c:1", "100.0%  lone.h"]);
    assert!(!said.contains("conftest"), "{said}");
}

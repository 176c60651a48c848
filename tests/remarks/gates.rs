//! The rules `vectorize:lost` and `inline:lost`.

use crate::common::Run;
use crate::project::{GCC, Project, compilers, large_function, line_of};

pub const RULES: &str = "--fail-on vectorize:lost --fail-on inline:lost";

const HEAD: &str = "  for (int i = 1; i < n; i++)\n";

/// A loop that GCC vectorises.
pub fn good(array: &str) -> String {
    format!("{HEAD}    {array}[i] = {array}[i] * 3 + 1;\n")
}

/// One that it cannot, with the same first line.
pub fn bad(array: &str) -> String {
    format!("{HEAD}    {array}[i] = {array}[i - 1] * {array}[i];\n")
}

pub fn function(name: &str, parts: &[&str]) -> String {
    format!("void {name}(int *a, int *b, int *c, int n) {{\n{}}}\n", parts.concat())
}

/// Records two versions of `a.c`, and saves a baseline of the first.
pub fn builds(old: (&str, &str), new: (&str, &str)) -> Project {
    let project = Project::new(&[]);
    for (name, (code, options)) in [("old", old), ("new", new)] {
        project.write("a.c", code);
        project.record(name, GCC, &format!("-c {options} a.c"));
    }
    project.write(
        "baseline.json",
        project.dropstat("report old --measure remarks --format json").text(),
    );
    project
}

/// The lines that say what tripped, which the exit status must agree with.
pub fn trips(project: &Project, arguments: &str) -> Vec<String> {
    let output = project.dropstat(&format!("diff {arguments} {RULES}")).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    let trips: Vec<_> =
        messages.lines().filter(|line| line.contains("tripped:")).map(String::from).collect();
    assert_eq!(output.status.code(), Some(i32::from(!trips.is_empty())), "{messages}");
    trips
}

/// What trips at `-O3`, which is the same against the recording and against the baseline.
fn losses(old: &str, new: &str) -> Vec<String> {
    let project = builds((old, "-O3"), (new, "-O3"));
    assert!(
        project.rows("old").iter().any(|row| row["outcome"] == "done"),
        "there is nothing to lose"
    );
    let lost = trips(&project, "old new");
    assert_eq!(trips(&project, "baseline.json new").len(), lost.len());
    lost
}

#[track_caller]
fn assert_lost(old: &str, new: &str, line: u64, words: &str) -> String {
    let mut lost = losses(old, new);
    let [only] = &lost[..] else { panic!("{lost:#?}") };
    assert!(only.contains(&format!("a.c:{line}:")) && only.contains(words), "{only}");
    lost.remove(0)
}

#[track_caller]
fn assert_kept(old: &str, new: &str) {
    assert_eq!(losses(old, new), [""; 0]);
}

#[test]
fn a_loss_trips_while_another_loop_of_the_function_gains() {
    let old = function("f", &[&good("a"), &bad("b")]);
    let new = format!("// A new line.\n{}", function("f", &[&bad("a"), &good("b")]));
    let message = assert_lost(&old, &new, 3, "possible dependence");
    assert!(!message.contains("uncertain"), "{message}");
    let on_one_line = |code: &str| code.replace(['\n'], " ").replace("// A new line.", "");
    assert_lost(&on_one_line(&old), &on_one_line(&new), 1, "no longer vectorized");
}

#[test]
fn an_edited_line_trips_and_says_that_the_match_is_uncertain() {
    let [old, new] = [good("a"), bad("a")].map(|it| function("f", &[&it.replacen('\n', "", 1)]));
    assert_lost(&old, &new, 2, "uncertain match: the line was edited");
}

#[test]
fn added_moved_reformatted_and_deleted_loops_do_not_trip() {
    let (a, b, c) = (&*good("a"), &*bad("b"), &*bad("c"));
    let old = function("f", &[a, b]) + &function("g", &[c]);
    for new in [
        format!("\n\n/* Two\nlines. */\n{old}"),
        old.replace("i++)\n", "i ++) // Each.\n\n").replace('\n', "\r\n"),
        function("f", &[c, a, b]) + &function("g", &[c]),
        function("f", &[b, a]) + &function("g", &[c]),
        function("g", &[c]) + &function("f", &[a, b]),
        function("f", &[b]) + &function("g", &[c]),
        function("f", &[b]) + &function("g", &[&bad("a"), c]),
        function("g", &[c]),
        function("renamed", &[a, b]) + &function("g", &[c]),
    ] {
        assert_eq!(losses(&old, &new), [""; 0], "{new}");
    }
}

#[test]
fn a_loop_that_takes_the_line_of_a_deleted_twin_does_not_trip() {
    let twin = |name, kind| format!("void {name}({kind} *a, int n) {{\n{}}}\n", good("a"));
    let slow = twin("slow", "volatile int");
    assert_kept(&(twin("fast", "int") + &slow), &slow);
}

#[test]
fn a_loss_is_followed_through_a_rename() {
    let [old, new] = [("f", good("a")), ("g", bad("a"))].map(|(name, it)| function(name, &[&it]));
    assert_lost(&old, &new, 2, "renamed");
}

#[test]
fn each_inlined_copy_is_judged_and_a_new_one_is_no_loss() {
    let carry = "static inline void carry(int *a, int n, int k) {\n  for (int i = 8; i < n; i++)\n    a[i] = a[i - k] + 1;\n}\n";
    let code = |calls: &[&str]| carry.to_owned() + &function("f", calls);
    let [a8, a1, b8, b1] =
        ["a, n, 8", "a, n, 1", "b, n, 8", "b, n, 1"].map(|it| format!("carry({it});\n"));
    assert_lost(&code(&[&a8, &b1]), &code(&[&a1, &b8]), 2, "inlined at line 6");
    assert_kept(&code(&[&a8]), &code(&[&b1, &a8]));
    assert_kept(&code(&[&a8]), &(code(&[&a8]) + &function("g", &[&b1])));
    assert_kept(&code(&[&a8, &b1]), &code(&[&b1]));
}

#[test]
fn a_clone_is_the_function_that_it_was_made_from() {
    let worker =
        format!("__attribute__((noinline)) static {}", function("f", &[&good("a"), &bad("b")]));
    let [old, new] =
        ["n", "4096"].map(|n| worker.clone() + &function("g", &[&format!("f(a, b, c, {n});\n")]));
    let project = builds((&old, "-O3 -fno-ipa-sra -fno-ipa-cp"), (&new, "-O3"));
    assert!(project.run("nm", "a.o").contains("f.constprop"));
    assert_eq!(trips(&project, "old new"), [""; 0]);
    assert_lost(&old, &new.replace(&good("a"), &bad("a")), 2, "no longer vectorized");
}

#[test]
fn switching_the_vectorizer_off_trips() {
    let code = function("f", &[&good("a")]);
    for options in ["-O3 -fno-tree-vectorize", "-O1", "-Os", "-O0"] {
        let project = builds((&code, "-O3"), (&code, options));
        assert_eq!(trips(&project, "old new").len(), 1, "{options}");
        assert_eq!(trips(&project, "new old").len(), 0, "{options}");
    }
}

#[test]
fn a_call_that_is_no_longer_inlined_trips_while_another_gains() {
    let calls = function("f", &["  g(a);\n", "  h(b);\n"]);
    let [old, new] = [(1, 300), (300, 1)]
        .map(|(g, h)| large_function("void g", g) + &large_function("void h", h) + &calls);
    assert_lost(&old, &new, line_of(&new, "g(a)"), "g: no longer inlined: max-inline-insns-auto");
    assert_lost(&old, &format!("void g(int *), h(int *);\n{calls}"), 3, "body not available");
    assert_kept(&old, &old.replace("  g(a);\n", ""));
    assert_kept(&old, &old.replace("  g(a);\n", "  h(a);\n"));
}

#[test]
fn a_call_that_becomes_indirect_trips() {
    let code = |pointer| {
        format!(
            "static int g(int x) {{ return x; }}\n{pointer} = g;\nint f(int x) {{ return p(x) + 1; }}\n"
        )
    };
    assert_lost(
        &code("static int (*const p)(int)"),
        &code("int (*p)(int)"),
        3,
        "g: no longer inlined",
    );
}

#[test]
fn a_virtual_call_that_is_no_longer_guessed_trips() {
    let code = "struct A { virtual int g() { return 1; } };\nint f(A *a) { return a->g() + 1; }\n";
    let project = builds((code, "-O2 -xc++"), (code, "-O2 -xc++ -fno-devirtualize-speculatively"));
    assert!(trips(&project, "old new").concat().contains("a.c:2: A::g(): no longer inlined"));
    assert!(
        project.dropstat("why f new old").text().contains("A::g(): now inlined; was: indirect")
    );
}

#[test]
fn the_loops_of_one_macro_are_judged_apart() {
    let code = |second: String| {
        let body = (good("a") + &second).replace('\n', " ");
        format!("#define BOTH {body}\n{}", function("f", &["BOTH\n"]))
    };
    assert_lost(&code(good("b")), &code(bad("b")), 3, "no longer vectorized");
}

#[test]
fn filters_narrow_the_rules() {
    let [old, new] =
        [good("b"), bad("b")].map(|it| function("hot", &[&good("a")]) + &function("cold", &[&it]));
    let project = builds((&old, "-O3"), (&new, "-O3"));
    for old in ["old new", "baseline.json new"] {
        assert_eq!(trips(&project, &format!("{old} --function hot")).len(), 0);
        assert_eq!(trips(&project, &format!("{old} --function cold")).len(), 1);
        assert_eq!(trips(&project, &format!("{old} --where file=*.c")).len(), 1);
    }
}

#[test]
fn the_table_against_a_baseline_ignores_lines_that_moved() {
    let code = function("f", &[&good("a")]);
    let project = builds((&code, "-O3"), (&format!("\n{code}"), "-O3"));
    let shown = project.dropstat(&format!("diff baseline.json new {RULES}")).text();
    assert!(shown.contains("No differences"), "{shown}");
}

#[test]
fn a_baseline_without_anchors_goes_by_order() {
    let old = function("f", &[&good("a"), &bad("b")]);
    for (new, lost) in [
        (vec![bad("a"), good("b")], 1),
        (vec![bad("b")], 0),
        (vec![bad("c"), good("a"), bad("b")], 0),
    ] {
        let project =
            builds((&old, "-O3"), (&format!("\n{}", function("f", &[&new.concat()])), "-O3"));
        let report = "report old --measure remarks --by function,file,line,kind,callee,outcome --format json";
        project.write("baseline.json", project.dropstat(report).text());
        assert_eq!(trips(&project, "baseline.json new").len(), lost);
    }
}

#[test]
fn the_same_source_matches_across_compilers() {
    let project = Project::new(&[("a.c", &function("f", &[&good("a"), &bad("b"), &good("c")]))]);
    project.record("old", GCC, "-O3 -c a.c");
    for compiler in compilers() {
        project.record("new", &compiler.driver, "-O3 -c a.c");
        let changes = project.json("why f old new");
        assert!(changes.iter().all(|it| it["kind"] != "vectorize"), "{changes:#?}");
        project.record("new", &compiler.driver, "-O1 -c a.c");
        let lost = trips(&project, "old new");
        assert!(lost.len() == 2 && !lost.concat().contains("uncertain"), "{lost:#?}");
    }
}

#[test]
fn a_rule_that_cannot_be_judged_is_an_error() {
    let code = function("f", &[&good("a")]);
    let project = builds((&code, "-O3"), (&code, "-O3"));
    project.dropstat("run -o plain -- gcc -O3 -c a.c").succeed();
    project.write(
        "kinds.json",
        project.dropstat("report old --measure remarks --by kind --format json").text(),
    );
    for (arguments, words) in [
        ("old plain --fail-on vectorize:lost", "--remarks"),
        ("kinds.json new --fail-on vectorize:lost", "was saved by kind"),
        ("old new --fail-on vectorize:lost --function typo", "typo"),
        ("old new --fail-on unroll:lost", "inline:lost"),
    ] {
        let output = project.dropstat(&format!("diff {arguments}")).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && complaint.contains(words),
            "{arguments}: {complaint}"
        );
    }
}

//! What `dropstat why` prints.

use std::fs;

use crate::common::Run;
use crate::gates::{builds, function};
use crate::oracle::{LOOPS, SHAPES};
use crate::project::{GCC, Project, large_function, line_of};

fn recorded() -> Project {
    let project = Project::new(&[("src/loops.c", LOOPS), ("shapes.cc", SHAPES)]);
    project.record("dropstat.out", GCC, "-O3 -c src/loops.c shapes.cc");
    project
}

/// A function's size, from `nm`.
fn bytes(project: &Project, object: &str, function: &str) -> u32 {
    let symbols = project.run("nm", &format!("-S -t d {object}"));
    let line = symbols.lines().find(|line| line.ends_with(&format!(" {function}"))).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn a_function_is_shown_with_its_figures_and_source_lines() {
    let project = recorded();
    let shown = project.dropstat("why noisy").text();
    let (line, size) = (line_of(LOOPS, "void noisy") + 1, bytes(&project, "loops.o", "noisy"));
    assert!(
        shown.starts_with(&format!("noisy  {size} bytes, ")) && shown.contains("bytes of stack"),
        "{shown}"
    );
    let diagnostic = format!(
        "src/loops.c:{line}:23: missed: loop not vectorized: statement clobbers memory (line {})\n\
         {line:>5} |     for (int i = 0; i < n; i++) {{\n      |                       ^\n      = hint: ",
        line + 2
    );
    assert!(
        shown.contains(&diagnostic) && shown.contains(&format!("report ({})", line + 2)),
        "{shown}"
    );
    assert_eq!(shown.matches("loops.c").count(), 1, "{shown}");
}

#[test]
fn a_function_that_was_inlined_away_is_shown_in_its_copies_and_calls() {
    let shown = recorded().dropstat("why carry").text();
    for (call, verdict) in [("far", "loop vectorized"), ("near", "loop not vectorized")] {
        let line = line_of(LOOPS, call);
        let copy = format!("[in both, carry inlined at line {line}]");
        assert!(shown.lines().any(|it| it.contains(verdict) && it.ends_with(&copy)), "{shown}");
        assert!(
            shown.contains(&format!("loops.c:{line}:5: optimized: carry inlined [in both]")),
            "{shown}"
        );
    }
}

#[test]
fn a_subject_may_be_spelt_in_several_ways() {
    let project = recorded();
    let line = line_of(LOOPS, "void add") + 1;
    let whole = project.path("src/loops.c").display().to_string();
    let expected = project.json("why add");
    let expected: Vec<_> = expected.into_iter().filter(|row| row["line"] == line).collect();
    assert!(!expected.is_empty());
    for file in ["loops.c", "src/loops.c", "./src/loops.c", &whole] {
        assert_eq!(project.json(&format!("why {file}:{line}")), expected);
    }
    assert_eq!(project.json(&format!("why loops.c:{line}:23:")), expected);
    let loops = |subject| {
        project
            .json(&format!("why {subject}"))
            .iter()
            .filter(|it| it["kind"] == "vectorize")
            .count()
    };
    assert_eq!(
        ["divide", "divide<long>", "_Z6divideIlEvPT_PKS0_i", "shapes.cc"].map(loops),
        [2, 1, 1, 2]
    );
}

#[test]
fn an_unknown_subject_is_an_error_and_a_quiet_line_is_not() {
    let project = recorded();
    for (subject, status, words) in [
        ("nosy", 2, "did you mean 'noisy'"),
        ("lops.c:3", 2, "did you mean 'src/loops.c'"),
        ("loops.c:1", 0, "the nearest is on line"),
    ] {
        let output = project.dropstat(&format!("why {subject}")).output().unwrap();
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(status) && messages.contains(words), "{messages}");
    }
}

#[test]
fn source_that_is_missing_or_changed_is_left_out() {
    let project = recorded();
    let verdicts_alone = || {
        let output = project.dropstat("why add").succeed();
        let shown = String::from_utf8(output.stdout).unwrap();
        assert!(shown.contains("loop vectorized") && !shown.contains(" | "), "{shown}");
        String::from_utf8(output.stderr).unwrap()
    };
    project.write("src/loops.c", format!("\n\n{LOOPS}"));
    assert!(verdicts_alone().contains("changed since the build"));
    fs::remove_file(project.path("src/loops.c")).unwrap();
    assert_eq!(verdicts_alone(), "");
}

#[test]
fn source_lines_stay_text_however_the_file_was_saved() {
    for ending in ["\n", "\r\n", "\r"] {
        let code =
            b"\xef\xbb\xbfint g(int);@int f(int x) {@\treturn g(x) + 1; /* \x1b[31m \xff */@}";
        let project = Project::new(&[]);
        project.write(
            "a.c",
            code.split(|&byte| byte == b'@').collect::<Vec<_>>().join(ending.as_bytes()),
        );
        project.record("out", GCC, "-O2 -c a.c");
        let shown = project.dropstat("why a.c:3 out").text();
        let snippet =
            "    3 |     return g(x) + 1; /* \\x1b[31m \u{fffd} */\n      |            ^\n";
        assert!(shown.contains(snippet), "{shown}");
    }
}

#[test]
fn two_builds_show_only_what_changed_with_both_reasons() {
    let callees = large_function("void g", 6) + &large_function("void h", 300);
    let code = callees + &function("f", &["  g(a);\n", "  h(b);\n"]);
    let project =
        builds((&code, "-O2"), (&format!("\n{code}"), "-O2 --param max-inline-insns-auto=100"));
    let new = bytes(&project, "a.o", "f");
    project.run(GCC, "-O2 -c a.c");
    let old = bytes(&project, "a.o", "f");
    let shown = project.dropstat("why f old new").text();
    let lines: Vec<_> = shown.lines().collect();
    assert!(lines[0].starts_with(&format!("f  {old} -> {new} bytes")), "{shown}");
    assert_eq!(lines[1..], ["  a.c:5  g: now inlined; was: max-inline-insns-auto limit reached"]);
    assert!(project.dropstat("why h old new").text().contains("No decision"));
    assert!(project.dropstat("summary old new").text().contains("g: now inlined"));
}

#[test]
fn a_summary_explains_a_body_that_went_by_the_calls_to_it() {
    let code = large_function("static void g", 6) + &function("f", &["  g(a);\n", "  g(b);\n"]);
    let project = builds((&code, "-O2"), (&code, "-O2 --param max-inline-insns-auto=100"));
    let shown = project.dropstat("summary old new").text();
    let below = shown.lines().skip_while(|line| !line.contains("gone  g")).nth(1);
    assert!(below.is_some_and(|line| line.contains("g: now inlined")), "{shown}");
}

#[test]
fn a_change_inside_an_inlined_callee_is_shown_for_its_caller() {
    let code = |head| {
        format!(
            "{head} int leaf(int x) {{ return x * x; }}\nstatic inline int middle(int x) {{ return leaf(x) + 1; }}\n\
                 int f(int x) {{ return middle(x) + 2; }}\n"
        )
    };
    let project = builds((&code(""), "-O2"), (&code("__attribute__((noinline))"), "-O2"));
    let shown = project.dropstat("why f old new").text();
    assert_eq!(shown.matches("a.c:2  leaf: no longer inlined").count(), 1, "{shown}");
}

//! Loops and calls whose text moves, with and without a loss.

use std::fs;

use crate::common::Run;
use crate::gates::{bad, function, good, trips};
use crate::project::{GCC, Project, large_function};

type Tree<'a> = &'a [(&'a str, &'a str)];

/// How many losses trip, which is the same against the recording and against a saved report.
#[track_caller]
fn losses(old: Tree, new: Tree) -> usize {
    let project = Project::new(&[]);
    for (name, files) in [("old", old), ("new", new)] {
        files.iter().for_each(|(name, text)| project.write(name, text));
        let units = Vec::from_iter(files.iter().map(|it| it.0).filter(|it| !it.ends_with(".h")));
        project.record(name, GCC, &format!("-O3 -c {}", units.join(" ")));
        files.iter().for_each(|(name, _)| fs::remove_file(project.path(name)).unwrap());
    }
    assert!(project.rows("old").iter().any(|row| row["outcome"] == "done"), "nothing to lose");
    let saved = project.dropstat("report old --measure remarks --format json").text();
    project.write("saved.json", saved);
    let lost = trips(&project, "old new");
    assert_eq!(trips(&project, "saved.json new").len(), lost.len(), "{lost:#?}");
    lost.len()
}

/// The same text, which GCC can no longer vectorize.
fn hindered(code: &str) -> String {
    code.replace("int *a", "volatile int *a")
}

#[test]
fn a_loop_is_followed_wherever_its_text_goes() {
    let (body, other) = (good("a"), function("other", &[&bad("b")]));
    let (f, g) = (function("f", &[&body]), function("g", &[&body]));
    let old = [("a.c", &*format!("{other}{f}")), ("b.c", &*function("third", &[&bad("c")]))];
    let broken = body.replace("; ", ";\n").replace(")\n", ") ");
    let header = format!("static inline {}", function("helper", &[&body]));
    let renamed_header =
        header.replace("i = 1; i < n; i++", "k = 1; k < n; k++").replace("[i]", "[k]");
    let caller = format!("#include \"h.h\"\n{}", function("f", &["helper(a, b, c, n);\n"]));
    let definition = format!("#define STEP {}\n", body.replace('\n', " \\\n"));
    let user = format!("#include \"h.h\"\n{}", function("g", &["STEP\n"]));
    // What becomes of `f`, in which file, and the header.
    for (code, file, header) in [
        (&f, "b.c", ""),
        (&f, "new/z.c", ""),
        (&g, "b.c", ""),
        (&g, "new/z.c", ""),
        (&function("g", &[&broken]), "a.c", ""),
        (&function("g", &[&broken]), "b.c", ""),
        (&caller, "a.c", &*header),
        (&caller, "a.c", &*renamed_header),
        (&user, "b.c", &*definition),
    ] {
        for (expected, edit) in [(0, str::to_owned as fn(&str) -> String), (1, hindered)] {
            let text =
                |name, rest: &str| if name == file { edit(code) + rest } else { rest.into() };
            let texts =
                [text("a.c", &other), text("b.c", old[1].1), text("new/z.c", ""), edit(header)];
            let new = Vec::from_iter(
                ["a.c", "b.c", "new/z.c", "h.h"].into_iter().zip(texts.iter().map(|it| &**it)),
            );
            assert_eq!(losses(&old, &new), expected, "{new:#?}");
        }
    }
}

#[test]
fn an_edited_loop_is_followed_into_a_renamed_file() {
    let old = function("f", &[&good("a")]);
    for new in
        [function("g", &[&bad("a")]), function("f", &[&bad("a").replace("i < n", "i < n - 1")])]
    {
        assert_eq!(losses(&[("a.c", &old)], &[("z.c", &new)]), 1, "{new}");
    }
}

#[test]
fn a_deleted_loop_is_not_taken_for_a_new_one_in_another_file() {
    let [f, g, h, k] = [("f", good("a")), ("g", bad("a")), ("h", bad("b")), ("k", bad("c"))]
        .map(|(name, it)| function(name, &[&it]));
    assert_eq!(losses(&[("a.c", &(f + &h)), ("b.c", &k)], &[("a.c", &h), ("b.c", &(g + &k))]), 0);
}

#[test]
fn look_alikes_that_change_places_do_not_trip() {
    let fast = function("f", &[&good("a")]);
    let slow = hindered(&fast);
    assert_eq!(losses(&[("a.c", &fast), ("b.c", &slow)], &[("z.c", &fast), ("y.c", &slow)]), 0);
    let overloads = [fast.clone() + &slow, slow.clone() + &fast];
    assert_eq!(losses(&[("a.cc", &overloads[0])], &[("a.cc", &overloads[1])]), 0);
    let both = |f: String, g: String| function("f", &[&f]) + &function("g", &[&g]);
    assert_eq!(
        losses(&[("a.c", &both(good("a"), bad("b")))], &[("a.c", &both(bad("b"), good("a")))]),
        0
    );
}

#[test]
fn a_namesake_hides_nothing() {
    let fast = function("f", &[&good("a")]);
    let slow = hindered(&fast);
    assert_eq!(losses(&[("a.c", &fast), ("b.c", &slow)], &[("a.c", &slow), ("b.c", &fast)]), 1);
    let edited = function("f", &[&bad("a").replace("i < n", "i < n - 1")]);
    assert_eq!(losses(&[("a.c", &fast)], &[("a.c", &edited), ("b.c", &fast)]), 1);
    // GCC keeps one of two identical functions.
    let twin = function("g", &[&bad("a")]);
    let [old, new] = [good("a"), bad("a")].map(|it| twin.clone() + &function("f", &[&it]));
    assert_eq!(losses(&[("a.c", &old)], &[("a.c", &new)]), 1);
}

#[test]
fn another_unit_s_copy_hides_nothing() {
    let header = function("f", &[&good("a")]).replace("int *a", "QUALIFIER int *a");
    let [fast, slow] =
        ["", "volatile"].map(|it| format!("#define QUALIFIER {it}\n#include \"h.h\"\n"));
    let old = [("h.h", &*header), ("a.c", &fast), ("b.c", &slow)];
    assert_eq!(losses(&old, &[("h.h", &header), ("a.c", &slow), ("b.c", &fast)]), 1);
    assert_eq!(
        losses(&old, &[("h.h", &header), ("z.c", &fast), ("b.c", &slow), ("c.c", &slow)]),
        0
    );
}

#[test]
fn an_inlined_copy_is_followed_by_its_call() {
    let carry = "static inline void carry(int *a, int n, int k) {\n  for (int i = 8; i < n; i++)\n    a[i] = a[i - k] + 1;\n}\n";
    let code = |name, step, calls: &[&str]| {
        let keeper = function("keeper", &["carry(c, n - 1, 8);\n"]);
        format!("#define STEP {step}\n{carry}{keeper}{}", function(name, calls))
    };
    let [varying, near, far] = ["carry(a, n, STEP);\n", "carry(b, n, 1);\n", "carry(c, n, 8);\n"];
    let old = code("f", 8, &[varying, near]);
    for (new, expected) in [
        (code("f", 8, &[near, varying]), 0),
        (code("g", 8, &[near, varying]), 0),
        (code("g", 1, &[varying, near]), 1),
        (code("f", 1, &[far, varying, near]), 1),
    ] {
        assert_eq!(losses(&[("a.c", &old)], &[("a.c", &new)]), expected, "{new}");
    }
}

#[test]
fn each_instantiation_of_a_renamed_template_is_judged() {
    let code = |name: &str, operator: &str| {
        format!(
            "#define BY {operator}\ntemplate <class T> void {name}(T *a, T k, int n) {{\n  for (int i = 0; i < n; i++)\n    a[i] = a[i] BY k;\n}}\n\
             template void {name}(float *, float, int);\ntemplate void {name}(int *, int, int);\n"
        )
    };
    for (operator, expected) in [("+", 0), ("/", 1)] {
        assert_eq!(
            losses(&[("a.cc", &code("f", "+"))], &[("a.cc", &code("g", operator))]),
            expected
        );
    }
}

#[test]
fn a_call_is_followed_when_its_caller_or_its_callee_is_renamed() {
    let code = |caller, callee: &str, size| {
        large_function(&format!("void {callee}"), size)
            + &function(caller, &[&format!("  {callee}(a);\n")])
    };
    let old = code("f", "g", 1);
    for (file, caller, callee) in
        [("z.c", "f", "g"), ("z.c", "k", "g"), ("a.c", "f", "h"), ("z.c", "f", "h")]
    {
        for (size, expected) in [(1, 0), (300, 1)] {
            let lost = losses(&[("a.c", &old)], &[(file, &code(caller, callee, size))]);
            assert_eq!(lost, expected, "{file} {caller} {callee}");
        }
    }
}

//! The recorded verdicts against what GCC itself says of the same compile.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{Run, entries, lua_sources, source};
use crate::compiler::natives;
use crate::project::{GCC, Project, compilers, large_function, line_of, text};

pub const LOOPS: &str = include_str!("loops.c");
pub const SHAPES: &str = include_str!("shapes.cc");

/// A file's name, a line and a kind of decision.
type Decisions = BTreeSet<(String, u64, &'static str)>;

/// The words by which a message of `-fopt-info` shows its kind.
const KINDS: &[(&str, &str)] = &[
    ("Inlin", "inline"),
    ("loop vectorized", "vectorize"),
    ("basic block", "slp"),
    ("unroll", "unroll"),
    ("non-loop", "unroll"),
    ("versioned", "version"),
    ("peeled", "peel"),
    ("distributed", "distribute"),
    ("interchanged", "interchange"),
    ("nswitch", "unswitch"),
    ("Guard hoisted", "unswitch"),
    ("loop split", "split"),
    ("virtual", "devirtualize"),
    ("indirect call", "devirtualize"),
    ("sinking", "sink"),
    ("switch statement", "switch"),
];

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into()
}

fn printed(log: &str, label: &str, kind: impl Fn(&str) -> Option<&'static str>) -> Decisions {
    let decision = |line: &str| {
        let (place, message) = line.split_once(label)?;
        let mut parts = place.split(':');
        Some((file_name(parts.next()?), parts.next()?.parse().ok()?, kind(message)?))
    };
    log.lines().filter_map(decision).collect()
}

fn recorded<'a>(rows: impl Iterator<Item = &'a Value>, outcome: &str) -> Decisions {
    let decision = |row: &Value| {
        let kind = KINDS.iter().map(|it| it.1).find(|&kind| row["kind"] == kind).unwrap_or("other");
        Some((file_name(text(row, "file")), row["line"].as_u64()?, kind))
    };
    rows.filter(|row| row["outcome"] == outcome && row["kind"] != "merge")
        .filter_map(decision)
        .collect()
}

#[test]
fn the_verdicts_are_those_of_opt_info() {
    let project = Project::new(&[("loops.c", LOOPS), ("shapes.cc", SHAPES)]);
    let lua = format!("-O2 -ftree-vectorize {}", lua_sources().join("llex.c").display());
    let mut kinds = BTreeSet::new();
    for compiler in compilers() {
        for input in ["-O3 loops.c", "-O3 shapes.cc", &lua] {
            let _ = fs::remove_file(project.path("log"));
            let options = "-fopt-info-all-optimized-missed=log -fdump-ipa-inline=inliner";
            project.run(&compiler.driver, &format!("-c {input} {options}"));
            project.record("out", &compiler.driver, &format!("-c {input}"));
            let (log, inliner) = (project.read("log"), project.read("inliner"));
            let (rows, context) = (project.rows("out"), format!("{} {input}", compiler.driver));

            let kind = |message: &str| {
                let is_merge = message.contains("equality hit") || message.contains("symbol names");
                let known = KINDS.iter().find(|(words, _)| message.contains(words));
                (!is_merge).then(|| known.map_or("other", |it| it.1))
            };
            let done = printed(&log, " optimized: ", kind);
            // Only the inliner's dump tells of a function that is inlined for being called once.
            let is_called_once = |row: &Value| {
                let name = text(row, "callee").split('.').next().unwrap();
                let told = inliner.lines().filter_map(|line| line.strip_prefix("Inlining "));
                row["pass"] == "inline"
                    && told.into_iter().any(|it| it.split(['/', '.', ' ']).next() == Some(name))
            };
            let ours = recorded(rows.iter(), "done");
            // What GCC unrolls only if it vectorises is a vectorised loop or its remainder.
            let _ = fs::remove_file(project.path("log"));
            project.run(&compiler.driver, &format!("-c {input} {options} -fdisable-tree-vect"));
            let scalar = printed(&project.read("log"), " optimized: ", kind);
            let is_own = |it: &&(String, _, &str)| {
                it.2 != "unroll"
                    || scalar.contains(it) && !done.contains(&(it.0.clone(), it.1, "vectorize"))
            };
            assert_eq!(
                Vec::from_iter(done.difference(&ours).filter(is_own)),
                [] as [&(_, _, _); 0],
                "lacking, {context}"
            );
            // GCC reports these as an unrolled loop, and as vectors for some other line.
            let is_unrolled = |row: &Value| {
                let place = (file_name(text(row, "file")), row["line"].as_u64().unwrap_or(0));
                row["kind"] == "vectorize"
                    && !text(row, "reason").ends_with("vectors")
                    && done.contains(&(place.0, place.1, "unroll"))
            };
            let claimed = rows.iter().filter(|row| !is_called_once(row) && !is_unrolled(row));
            let claimed = recorded(claimed, "done");
            assert_eq!(
                Vec::from_iter(claimed.difference(&done)),
                [] as [&(_, _, _); 0],
                "invented, {context}"
            );

            let is_loop =
                |message: &str| message.contains("couldn't vectorize").then_some("vectorize");
            let missed = printed(&log, " missed: ", is_loop);
            let our_missed =
                recorded(rows.iter().filter(|row| row["kind"] == "vectorize"), "missed");
            assert_eq!(&our_missed - &done, &missed - &done, "{context}");
            assert!(our_missed.is_subset(&missed) && !missed.is_empty(), "{context}");
            kinds.extend(done.iter().map(|decision| decision.2));
        }
    }
    for kind in [
        "inline",
        "vectorize",
        "slp",
        "unroll",
        "distribute",
        "interchange",
        "unswitch",
        "devirtualize",
    ] {
        assert!(kinds.contains(kind), "no input brings about {kind}");
    }
}

#[test]
fn each_success_in_the_optimization_record_is_ours_in_the_same_function() {
    fn successes<'a>(records: &'a Value, found: &mut Vec<&'a Value>) {
        for record in records.as_array().into_iter().flatten() {
            found.extend((record["kind"] == "success").then_some(record));
            successes(&record["children"], found);
        }
    }
    let project = Project::new(&[("loops.c", LOOPS)]);
    for compiler in compilers() {
        project.record("out", &compiler.driver, "-O3 -c loops.c");
        project.run(&compiler.driver, "-O3 -c loops.c -fsave-optimization-record");
        let json = project.run("gzip", "-dc loops.c.opt-record.json.gz");
        let (json, mut found): (Value, _) = (serde_json::from_str(&json).unwrap(), Vec::new());
        successes(&json[2], &mut found);
        let theirs: BTreeSet<_> = found
            .iter()
            .filter_map(|it| Some((it["function"].as_str()?, it["location"]["line"].as_u64()?)))
            .collect();
        let rows = project.rows("out");
        let done = rows.iter().filter(|row| row["outcome"] == "done");
        let ours: BTreeSet<_> =
            done.map(|row| (text(row, "function"), row["line"].as_u64().unwrap())).collect();
        assert!(
            theirs.len() > 8 && theirs.is_subset(&ours),
            "{}: {:?}",
            compiler.driver,
            &theirs - &ours
        );
    }
}

#[test]
fn a_loop_has_one_verdict_in_each_copy() {
    let project = Project::new(&[("loops.c", LOOPS), ("shapes.cc", SHAPES)]);
    for compiler in compilers() {
        // With AVX2, GCC vectorises the remainder of a loop too. On Arm it does so unasked.
        let wide = if cfg!(target_arch = "x86_64") { "-mavx2" } else { "" };
        project.record("out", &compiler.driver, &format!("-O3 -g {wide} -c loops.c shapes.cc"));
        let rows = project.rows("out");
        let verdicts = |function: &str| -> BTreeSet<_> {
            let own =
                rows.iter().filter(|it| it["function"] == function && it["kind"] == "vectorize");
            own.map(|it| (it["via"].as_u64(), text(it, "outcome"), it["count"].as_u64().unwrap()))
                .collect()
        };
        let [far, near] = ["far", "near"].map(|call| Some(line_of(LOOPS, call)));
        assert_eq!(verdicts("add"), [(None, "done", 1)].into(), "{}", compiler.driver);
        assert_eq!(verdicts("both"), [(far, "done", 1), (near, "missed", 1)].into());
        assert_eq!(
            verdicts("void divide<float>(float*, float const*, int)"),
            [(None, "done", 1)].into()
        );
        assert_eq!(
            verdicts("void divide<long>(long*, long const*, int)"),
            [(None, "missed", 1)].into()
        );
        project.record("bare", &compiler.driver, "-O3 -c loops.c");
        let bare = project.rows("bare");
        let both = bare.iter().filter(|it| it["function"] == "both" && it["kind"] == "vectorize");
        assert_eq!(both.count(), 2, "{} without -g", compiler.driver);
        for reason in rows.iter().map(|row| text(row, "reason")) {
            let has_number_after =
                |mark| reason.split(mark).skip(1).any(|it| it.starts_with(char::is_numeric));
            assert!(!has_number_after('_') && !has_number_after('/'), "{reason}");
        }
    }
}

#[test]
fn a_miss_that_is_made_good_later_is_no_miss() {
    let code =
        large_function("static void once", 150) + "void caller(int *p) { once(p); p[0] = 0; }\n";
    let project = Project::new(&[("a.c", &code)]);
    for compiler in compilers() {
        project.record("out", &compiler.driver, "-O2 -c a.c -fopt-info-inline-missed=log");
        assert!(project.read("log").contains("once") && !project.run("nm", "a.o").contains("once"));
        let rows = project.rows("out");
        assert_eq!(
            Vec::from_iter(rows.iter().map(|it| (text(it, "callee"), text(it, "outcome")))),
            [("once", "done")]
        );
    }
}

#[test]
fn decisions_at_link_time_go_to_their_source_lines() {
    let main = "void scale(float *, int), keep(int *);\nint main(int n, char **v) {\n\
                scale((float *)*v, n);\nkeep((int *)v);\n}\n";
    let other = "void scale(float *a, int n) {\nfor (int i = 0; i < n; i++) a[i] *= 2;\n}\n\
                 __attribute__((noinline)) void keep(int *p) { *p = 1; }\n";
    let project = Project::new(&[("main.c", main), ("lib/other.c", other)]);
    for compiler in compilers() {
        project.record("out", &compiler.driver, "-O3 -flto main.c lib/other.c");
        let rows = project.rows("out");
        let own = || rows.iter().filter(|row| row["function"] == "main" && row["kind"] != "unroll");
        let done = [("main.c".into(), 3, "inline"), ("other.c".into(), 2, "vectorize")];
        assert_eq!(recorded(own(), "done"), done.into(), "{}", compiler.driver);
        assert_eq!(recorded(own(), "missed"), [("main.c".into(), 4, "inline")].into());
        let symbols = project.run("nm", "a.out");
        assert!(symbols.contains("keep") && !symbols.contains("scale"));
    }
}

#[test]
fn system_headers_are_hidden_unless_asked_for() {
    let project = Project::new(&[("shapes.cc", SHAPES)]);
    project.record("out", GCC, "-O2 -c shapes.cc");
    let files = |options| {
        let rows = project.json(&format!("report out --measure remarks --by file {options}"));
        BTreeSet::from_iter(rows.iter().map(|row| file_name(text(row, "file"))))
    };
    assert_eq!(files(""), ["shapes.cc".into()].into());
    assert_eq!(files("--system-headers"), ["initializer_list".into(), "shapes.cc".into()].into());
}

#[test]
fn a_message_that_we_do_not_know_is_kept() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    let plugin = source("tests/remarks/chatty.cc");
    project.run("g++", &format!("-shared -fPIC -Wall -Werror -o chatty.so {}", plugin.display()));
    project.record("out", GCC, "-O1 -c loops.c -fplugin=./chatty.so -fsave-optimization-record");
    let rows = project.rows("out");
    let kept = rows.iter().find(|row| row["kind"] == "other").unwrap();
    assert_eq!(kept["reason"], "polished -1 2 12884901888 4 0.5 x and more");
    let theirs = project.run("gzip", "-dc loops.c.opt-record.json.gz");
    assert!(
        theirs.contains("polished -1 2 12884901888 4 0.500000 x"),
        "GCC gets the arguments too"
    );
}

#[test]
fn fortran_and_precompiled_headers_have_remarks() {
    let fortran = "subroutine add(a, b, n)\nreal :: a(n), b(n)\ndo i = 1, n\na(i) = a(i) + b(i)\nend do\nend\n";
    let header = "static inline int twice(int x) { return 2 * x; }\n";
    let user = "#include \"twice.h\"\nint f(int x) { return twice(x); }\n";
    let project = Project::new(&[("add.f90", fortran), ("twice.h", header), ("user.c", user)]);
    project.run(GCC, "-O3 twice.h");
    // Only the precompiled form is left to read.
    project.write("twice.h", "#error\n");
    project.record("out", GCC, "-O3 -c add.f90 user.c");
    let done = recorded(project.rows("out").iter(), "done");
    assert!(done.contains(&("user.c".into(), 2, "inline")), "{done:?}");
    assert!(done.iter().any(|it| it.0 == "add.f90" && it.2 == "vectorize"), "{done:?}");
}

#[test]
fn a_compile_that_cannot_have_remarks_says_why() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    for compiler in natives() {
        project.record("out", &compiler.driver, "-O2 -c loops.c");
        assert!(!entries(&project.path("out")).is_empty());
        let mut why = project.dropstat("why add out");
        if compiler.major >= 9 {
            why.succeed();
        } else {
            let complaint = String::from_utf8(why.output().unwrap().stderr).unwrap();
            assert!(complaint.contains("GCC 9"), "{complaint}");
        }
    }
}

//! Each way in which GCC vectorises a loop, and loses it.

use std::collections::BTreeSet;

use crate::gates::{builds, function, good, trips};
use crate::project::{Project, compilers, line_of, text};

const VECTORS: &str = include_str!("vectors.c");

fn tripped_lines(project: &Project, arguments: &str) -> BTreeSet<u64> {
    let line = |trip: &String| trip.split_once("a.c:")?.1.split(':').next()?.parse().ok();
    trips(project, arguments).iter().map(|trip| line(trip).expect(trip)).collect()
}

#[test]
fn a_loop_that_turns_scalar_trips_however_it_was_vectorized() {
    let loops = ["plain", "unrolled", "outer", "inner", "pixels", "channels", "list", "branches"];
    let lines = BTreeSet::from(loops.map(|name| line_of(VECTORS, &format!("/* {name} */"))));
    let project = Project::new(&[("a.c", VECTORS)]);
    for compiler in compilers() {
        for way in ["-c", "-c -g", "-flto -shared -fPIC"] {
            project.record("old", &compiler.driver, &format!("-O3 {way} a.c"));
            project.record("new", &compiler.driver, &format!("-O3 -fno-tree-vectorize {way} a.c"));
            assert_eq!(tripped_lines(&project, "old new"), lines, "{} {way}", compiler.driver);
            assert_eq!(trips(&project, "new old"), [""; 0]);
        }
    }
}

/// With a small `end`, GCC unrolls both loops before it vectorises.
fn rows_of(end: &str, value: &str) -> String {
    let head = format!("for (int r = 0; r < 2; r++)\nfor (int i = 0; i < {end}; i++)\n");
    function("f", &[&format!("{head}a[8 * r + i] {value};\n")])
}

#[test]
fn a_loop_that_is_vectorized_in_another_way_does_not_trip() {
    for value in ["+= 3", "= n"] {
        let project = builds((&rows_of("n", value), "-O3"), (&rows_of("4", value), "-O3"));
        assert!(project.rows("new").iter().any(|row| row["kind"] == "slp"));
        assert_eq!([trips(&project, "old new"), trips(&project, "new old")], [[""; 0]; 2]);
    }
}

#[test]
fn a_loop_that_is_unrolled_into_scalars_trips() {
    for end in ["4", "n"] {
        let project = builds((&rows_of(end, "+= 3"), "-O3"), (&rows_of("4", "/= n"), "-O3"));
        let lost = trips(&project, "old new");
        assert!(matches!(&lost[..], [only] if only.contains("into scalar code")), "{lost:?}");
    }
}

#[test]
fn an_openmp_loop_trips_without_its_pragma() {
    for (pragma, options) in [("simd", "-O1 -fopenmp-simd"), ("parallel for simd", "-O1 -fopenmp")]
    {
        let code = function("f", &[&format!("#pragma omp {pragma}\n"), &good("a")]);
        let project = builds((&code, options), (&code, "-O1"));
        assert_eq!(trips(&project, "old new").len(), 1, "{pragma}");
        assert_eq!(trips(&project, "new old").len(), 0, "{pragma}");
    }
}

#[test]
fn the_remainder_of_a_vectorized_loop_has_no_verdict() {
    let code = function("f", &[&good("a")]) + &function("g", &["#pragma omp simd\n", &good("b")]);
    let project = Project::new(&[("a.c", &code)]);
    let wide = if cfg!(target_arch = "x86_64") { "-mavx2" } else { "" };
    for compiler in compilers() {
        let options = format!("-O3 {wide} -fopenmp-simd -c a.c -fopt-info-loop=log");
        project.record("out", &compiler.driver, &options);
        assert!(project.read("log").contains("completely unrolled"), "GCC unrolls no remainder");
        let rows = project.rows("out");
        let verdicts =
            Vec::from_iter(rows.iter().map(|it| [text(it, "kind"), text(it, "outcome")]));
        assert_eq!(verdicts, [["vectorize", "done"]; 2], "{}", compiler.driver);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_baseline_of_the_first_release_trips_only_on_a_loss() {
    let project = builds((VECTORS, "-O3"), (VECTORS, "-O3 -fno-tree-vectorize"));
    project.write("first.json", include_str!("vectors-0.1.json"));
    assert_eq!(trips(&project, "first.json old"), [""; 0]);
    assert_eq!(trips(&project, "old first.json"), [""; 0]);
    assert!(tripped_lines(&project, "first.json new").contains(&line_of(VECTORS, "/* plain */")));
}

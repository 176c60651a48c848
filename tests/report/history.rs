//! `dropstat history`.

use serde_json::{Value, json};

use crate::{Desk, recording, timed_recording};

/// Writes a build for each pair of counts, and returns their names.
fn series(desk: &Desk, counts: impl IntoIterator<Item = (i64, i64)>) -> String {
    let put = |(at, (steady, other))| {
        let rows = [("f", "fre1", "Steady", None, steady), ("g", "pre1", "Other", None, other)];
        desk.put(format!("b{at}"), recording("a.c", &rows));
        format!("b{at}")
    };
    Vec::from_iter(counts.into_iter().enumerate().map(put)).join(" ")
}

fn having(builds: &Value, column: &str) -> Vec<(String, Value)> {
    let is_set = |build: &&Value| !build[column].is_null() && build[column] != false;
    let builds = builds.as_array().unwrap().iter().filter(is_set);
    builds.map(|it| (it["build"].as_str().unwrap().into(), it[column].clone())).collect()
}

#[test]
fn steps_and_drift_are_told_apart_and_each_has_its_cause() {
    let desk = Desk::new();
    // One counter creeps up by 0.1% a build, and the other jumps by 5% at the twentieth.
    let names =
        series(&desk, (0..40).map(|at| (9000 + 10 * at, if at < 20 { 1000 } else { 1500 })));
    let builds = desk.json(&format!("history {names} --measure count"));
    assert_eq!(having(&builds, "step"), [("b20".into(), json!(true))]);
    assert_eq!(builds[20]["change"], 510);
    assert_eq!(having(&builds, "drift"), [("b19".into(), json!(190)), ("b39".into(), json!(190))]);
    let cause = |at: usize| builds[at]["cause"].as_str().unwrap();
    assert!(cause(20).contains("Other") && !cause(20).contains("Steady"), "{}", cause(20));
    assert!(cause(39).contains("Steady") && !cause(39).contains("Other"), "{}", cause(39));
    desk.run(&format!("history {names} --measure count"))
        .prints("Step at b20: +510 (+5.0%)")
        .prints("Drift from b0 to b19: +190 (+1.9%)")
        .prints("Left out: 36 builds");
}

#[test]
fn a_small_step_stands_out_of_a_flat_line() {
    let desk = Desk::new();
    let names = series(&desk, (0..10).map(|at| (9000, if at < 7 { 1000 } else { 970 })));
    desk.run(&format!("history {names} --measure count")).prints("Step at b7: -30 (-0.3%)");
}

#[test]
fn noise_and_one_busy_run_are_no_steps_in_a_time() {
    let desk = Desk::new();
    let times = [100, 101, 99, 100, 140, 101, 100, 99, 150, 151, 149, 150];
    for (at, time) in times.into_iter().enumerate() {
        desk.put(format!("b{at}"), timed_recording(&[("f", "fre1", 100 * time)]));
    }
    let names = Vec::from_iter((0..times.len()).map(|at| format!("b{at}"))).join(" ");
    let builds = desk.json(&format!("history {names} --measure time"));
    assert_eq!(having(&builds, "step"), [("b8".into(), json!(true))]);
    assert_eq!(having(&builds, "drift"), []);
}

#[test]
fn a_failed_build_is_no_step_and_baselines_answer_as_recordings_do() {
    let desk = Desk::new();
    let (light, heavy) = ("int a;", "#include <math.h>\nint a;");
    desk.compile("first", &[("a.c", light), ("b.c", light)]);
    desk.put("b.c", "broken").run("run -o failed -- gcc -O2 -c a.c b.c").ends(1);
    desk.compile("mended", &[("a.c", light), ("b.c", light)]);
    desk.compile("last", &[("a.c", light), ("b.c", heavy)]);
    let names = ["first", "failed", "mended", "last"];
    let history = || desk.json(&format!("history {}", names.join(" ")));
    let builds = history();
    assert_eq!(having(&builds, "step"), [("last".into(), json!(true))]);
    assert_eq!(having(&builds, "warning")[0].0, "failed");
    assert!(builds[3]["cause"].as_str().unwrap().contains("math.h"), "{builds}");
    for name in names {
        desk.run(&format!("export {name} --format baseline -o baseline"));
        std::fs::remove_dir_all(desk.path(name)).unwrap();
        std::fs::rename(desk.path("baseline"), desk.path(name)).unwrap();
    }
    assert_eq!(history(), builds);
}

#[test]
fn the_page_marks_each_step_and_keeps_names_as_text() {
    let desk = Desk::new();
    series(&desk, [(100, 1), (200, 1)]);
    std::fs::rename(desk.path("b1"), desk.path("<b>1")).unwrap();
    desk.run("history b0 <b>1 --measure count --html page.html").ends(0);
    let page = std::fs::read_to_string(desk.path("page.html")).unwrap();
    assert_eq!(page.matches(r#"<circle class="step""#).count(), 1);
    assert!(page.contains("Step at &lt;b&gt;1") && !page.contains("<b>"));
}

#[test]
fn a_build_that_lacks_the_measure_is_named() {
    let desk = Desk::new();
    desk.compile("real", &[("a.c", "int a;")]);
    series(&desk, [(1, 1)]);
    desk.run("history real b0").ends(2).says("b0");
    desk.run("history real nowhere").ends(2).says("nowhere");
}

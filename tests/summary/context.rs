//! What the summary adds so that a right total does not mislead.

use std::fs;

use crate::common::{Run, have};
use crate::{Project, assert_says, repeated};

const WHOLE: &str = "Whole command: ";

/// The seconds that stand before `after`, as in `1.20 s of CPU`.
fn seconds(line: &str, after: &str) -> f64 {
    let mut words = line.split(after).next().unwrap().rsplit(' ');
    let scale = if words.next() == Some("ms") { 1e-3 } else { 1.0 };
    scale * words.next().unwrap().parse::<f64>().unwrap()
}

#[test]
fn the_whole_command_has_the_time_of_programs_that_are_no_compilers() {
    let project = Project::new();
    project.write("a.c", "int a;").write(
        "build",
        "gcc -c a.c; for ((i = 0; i < 200000; i++)); do :; done; sleep 0.3; times > times",
    );
    // Our own shell has had a costly child before it becomes `run`.
    project.shell("bash build; exec dropstat run -- bash build").succeed();
    let times = fs::read_to_string(project.path().join("times")).unwrap();
    let times = times.split_whitespace().map(|it| it[2..it.len() - 1].parse::<f64>().unwrap());
    let told_by_bash: f64 = times.sum();

    let text = project.summary(&[]);
    let line = text.lines().find(|line| line.starts_with(WHOLE)).expect(&text);
    assert!((seconds(line, " of CPU") / told_by_bash - 1.0).abs() < 0.1, "{told_by_bash} {line}");
    assert!(seconds(line, " on the clock") > 0.3, "{line}");
    assert_says(line, &["Other programs, such as make, took"]);
}

#[test]
fn probes_have_their_own_share_of_the_whole_command() {
    let project = Project::new();
    project
        .write("a.c", "int a;")
        .write("conftest.c", repeated(300, "int f#(int a) { return a * #; }"));
    project.record(&[], "gcc -O2 -c conftest.c a.c");
    let probes = project.json(&["--unit", "<probe>/*"]).first("total")["nanoseconds"].as_f64();
    let text = project.summary(&[]);
    let line = text.lines().find(|line| line.starts_with(WHOLE)).expect(&text);
    let percent: f64 =
        line.split("Probes took ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap();
    assert!(
        (seconds(line, " of CPU") * percent * 1e7 / probes.unwrap() - 1.0).abs() < 0.02,
        "{line}"
    );
}

#[test]
fn the_whole_command_is_not_set_against_a_part_of_it_or_another_build() {
    let project = Project::new();
    project.write("a.c", "int a;").write("b.c", "int b;");
    project.record(&["-o", "other"], "gcc -c b.c");
    project.record(&[], "gcc -c a.c b.c");
    assert_says(&project.summary(&[]), &[WHOLE]);
    assert!(!project.summary(&["--unit", "a.c"]).contains(WHOLE));

    project.shell("mkdir merged; cp other/* dropstat.out/* merged").succeed();
    assert!(!project.summary(&["merged"]).contains(WHOLE));
    project.record(&["--update"], "gcc -c a.c");
    assert!(!project.summary(&[]).contains(WHOLE));

    project.shell("! dropstat run -- gcc -c a.c absent.c").succeed();
    assert!(!project.summary(&[]).contains(WHOLE));
}

#[test]
fn the_whole_command_is_left_out_when_a_linker_did_not_wait_for_its_child() {
    if !have("ld.mold") {
        return;
    }
    let project = Project::new();
    project.write("a.c", "int main() { return 0; }");
    // The loop makes the command cost more than all that is recorded, with or without the child.
    let build = |options| {
        format!("gcc -fuse-ld=mold {options} a.c; i=0; while [ $i -lt 99999 ]; do i=$((i+1)); done")
    };
    project.record(&[], &build("-Wl,--no-fork"));
    assert_says(&project.summary(&[]), &[WHOLE, "  a.out  (link)\n"]);
    project.record(&[], &build(""));
    let text = project.summary(&[]);
    assert!(text.contains("  a.out  (link)\n") && !text.contains(WHOLE), "{text}");
}

#[test]
fn zeroed_data_links_and_repeated_compiles_are_called_so() {
    let project = Project::new();
    project
        .write("a.c", "char zeroes[400000]; const char ones[900] = {1}; int main() { return 0; }");
    project.record(&[], "gcc -c a.c; gcc -fPIC -c a.c -o pic.o; gcc a.o -o program");
    let phrases = [
        "1 unit, in 2 compiles by GCC",
        "Of the size, 800,000 bytes are zeroed data",
        "  a.c  (compiled 2 times)\n",
        "  program  (link)\n",
        "  zeroes  (bss, unit compiled 2 times)\n",
        "  ones  (rodata, unit compiled 2 times)\n",
        "  main  (unit compiled 2 times)\n",
    ];
    assert_says(&project.summary(&["--top", "5"]), &phrases);
}

#[test]
fn the_largest_frame_of_several_namesakes_is_told_by_its_unit() {
    let project = Project::new();
    for (unit, bytes) in [("small.c", 1000), ("large.c", 9000)] {
        project.write(unit, format!("int main() {{ volatile char a[{bytes}]; return a[1]; }}"));
    }
    project.record(&[], "gcc -c small.c large.c");
    assert_says(&project.summary(&[]), &["  main  (the one in large.c)\n"]);
}

//! `ComplexityArgs/` and `ComplexityData/` under awkward names, rivals and failures.

use std::fs;
use std::io::Write;

use crate::common::{self, Run};
use crate::{Experiment, ONE_PROCEDURE, call, stderr};

fn one_call_of(name: &str) -> String {
    format!("proc {name}; init 0 {name} 1 A:0; {}; write", call("1", "2 1 0"))
}

#[test]
fn any_name_is_only_a_file_name() {
    let experiment = Experiment::new();
    for (encoded, name) in [
        ("m.>out", "m.>out"),
        ("m.$(touch%20out)", "m.$(touch out)"),
        ("m.'%3b&<\\\"", "m.';&<\\\""),
        ("../up", "..:up"),
        ("m.%25s%0a", "m.%s\n"),
    ] {
        for _ in 0..2 {
            let output = experiment.command(&one_call_of(encoded)).env("PATH", "").succeed();
            assert_eq!(stderr(&output), "");
        }
        let rows = fs::read_to_string(experiment.path("ComplexityData").join(name));
        assert_eq!(rows.unwrap(), "2 1 0 1\n2 1 0 1\n");
    }
    let folders = ["ComplexityArgs", "ComplexityData"].map(|name| experiment.path(name));
    assert_eq!(common::entries(experiment.folder.path()), folders);
    assert_eq!(common::entries(&folders[0]).len(), 5);
}

#[test]
fn long_names_append_and_stay_apart() {
    let experiment = Experiment::new();
    let longest = "n".repeat(255);
    let names = [longest.clone(), "é".repeat(200) + "a", "é".repeat(200) + "b"];
    for name in names.iter().chain(&names) {
        assert_eq!(experiment.run(&one_call_of(name)), "");
    }
    let files = common::entries(&experiment.path("ComplexityData"));
    assert_eq!(files.len(), 3);
    assert!(files[0].ends_with(longest));
    for file in files {
        assert!(file.to_str().is_some(), "{file:?} was cut inside a character");
        assert_eq!(fs::read_to_string(file).unwrap(), "2 1 0 1\n2 1 0 1\n");
    }
}

#[test]
fn rewriting_two_hundred_procedures_starts_no_process() {
    if !common::have("strace") {
        return;
    }
    let experiment = Experiment::new();
    let table = (0..200).map(|n| format!("proc p{n}; init {n} p{n} 0; call {n} 0; leave {n} 0;"));
    let commands = table.collect::<String>() + "write";
    experiment.run(&commands);
    let log = experiment.scripts.path().join("log");
    common::command("strace")
        .args(["-f", "-qq", "-e", "trace=fork,vfork,clone,clone3,execve", "-o"])
        .args([&log, &experiment.program.path(), &experiment.script(&commands)])
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .current_dir(&experiment.folder)
        .succeed();
    let log = fs::read_to_string(log).unwrap();
    assert_eq!(log.lines().count(), 1, "expected only the program's own execve:\n{log}");
    assert_eq!(fs::read(experiment.path("ComplexityData/p199")).unwrap(), b"0 0 0\n0 0 0\n");
}

#[test]
fn concurrent_runs_lose_and_tear_no_row() {
    const CALLS: usize = 100_000;
    let experiment = Experiment::new();
    let commands = |run| {
        format!("{ONE_PROCEDURE}; repeat {CALLS}; {}; end; write", call("i", &format!("{run} 0 0")))
    };
    let runs: Vec<_> =
        (0..4).map(|run| experiment.command(&commands(run)).spawn().unwrap()).collect();
    for mut run in runs {
        assert!(run.wait().unwrap().success());
    }
    let rows = experiment.rows();
    let rows: Vec<_> = rows.lines().collect();
    let mut blocks: Vec<_> = rows.chunks(CALLS).collect();
    blocks.sort();
    assert_eq!(blocks.len(), 4);
    for (run, block) in blocks.into_iter().enumerate() {
        assert!(block.iter().copied().eq((0..CALLS).rev().map(|i| format!("{run} 0 0 {i}"))));
    }
}

#[test]
fn a_run_waits_for_the_one_that_is_writing() {
    let experiment = Experiment::new();
    experiment.run(&one_call_of("m.f/1-0"));
    let path = experiment.path("ComplexityData/m.f:1-0");
    let mut rival = fs::File::options().append(true).open(path).unwrap();
    rival.lock().unwrap();
    rival.write_all(b"7 7").unwrap();
    let mut run = experiment.command(&one_call_of("m.f/1-0")).spawn().unwrap();
    let waiting = format!(" {} ", run.id());
    while !fs::read_to_string("/proc/locks").unwrap().contains(&waiting) {
        assert!(run.try_wait().unwrap().is_none(), "the run did not wait");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    rival.write_all(b" 7 7\n").unwrap();
    rival.unlock().unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(experiment.rows(), "2 1 0 1\n7 7 7 7\n2 1 0 1\n");
}

#[test]
fn a_write_that_runs_out_of_room_is_reported_and_undone() {
    let experiment = Experiment::new();
    experiment.run(&one_call_of("m.f/1-0"));
    let calls = format!("repeat 60000; {}; end", call("i", "i 1 0"));
    for limit in [1001, 600_001] {
        let said = experiment.run(&format!("{ONE_PROCEDURE}; {calls}; limit {limit}; write"));
        assert_eq!(said, "prog: cannot write ComplexityData/m.f:1-0: File too large\n");
        assert_eq!(experiment.rows(), "2 1 0 1\n");
    }
}

#[test]
fn the_half_row_of_a_killed_run_is_reported_and_dropped() {
    let experiment = Experiment::new();
    experiment.run(&one_call_of("m.f/1-0"));
    for (whole, torn) in
        [("5 5 5 5\n", "12 3".into()), ("", "9".into()), ("5 5 5 5\n", "1 ".repeat(900))]
    {
        fs::write(experiment.path("ComplexityData/m.f:1-0"), String::from(whole) + &torn).unwrap();
        assert_eq!(
            experiment.run(&one_call_of("m.f/1-0")),
            "prog: ComplexityData/m.f:1-0: dropped a row that an earlier run left unfinished\n"
        );
        assert_eq!(experiment.rows(), format!("{whole}2 1 0 1\n"));
    }
}

#[test]
fn with_standard_error_closed_no_message_lands_among_the_rows() {
    let experiment = Experiment::new();
    experiment.run(&one_call_of("m.f/1-0"));
    fs::write(experiment.path("ComplexityData/m.f:1-0"), "12 3").unwrap();
    // The script's own file fills the first vacancy.
    common::command("sh")
        .args(["-c", r#"exec "$0" "$1" <&- 2>&-"#])
        .args([experiment.program.path(), experiment.script(&one_call_of("m.f/1-0"))])
        .current_dir(&experiment.folder)
        .succeed();
    assert_eq!(experiment.rows(), "2 1 0 1\n");
}

#[test]
fn an_obstacle_is_reported_and_the_program_goes_on() {
    let experiment = Experiment::new();
    fs::write(experiment.path("ComplexityData"), "").unwrap();
    let said = experiment.run(&one_call_of("p"));
    assert_eq!(said, "prog: cannot create ComplexityArgs and ComplexityData: File exists\n");

    fs::remove_file(experiment.path("ComplexityData")).unwrap();
    fs::create_dir_all(experiment.path("ComplexityArgs/p")).unwrap();
    fs::create_dir_all(experiment.path("ComplexityData/q")).unwrap();
    let table = "proc p; proc q; proc r; init 0 p 0; init 1 q 0; init 2 r 0";
    assert_eq!(
        experiment.run(&format!("{table}; call 2 0; leave 2 0; write")),
        "prog: cannot open ComplexityArgs/p: Is a directory\n\
         prog: cannot open ComplexityData/q: Is a directory\n"
    );
    assert_eq!(fs::read(experiment.path("ComplexityData/r")).unwrap(), b"0 0 0\n");
}

#[test]
fn rows_without_a_description_are_replaced() {
    let experiment = Experiment::new();
    experiment.run(&format!("{ONE_PROCEDURE}; {}; write", call("9", "9 9 9")));
    fs::remove_file(experiment.path("ComplexityArgs/m.f:1-0")).unwrap();
    experiment.run(&one_call_of("m.f/1-0"));
    assert_eq!(experiment.rows(), "2 1 0 1\n");
}

//! Slots: their layout, their misuse, and calls that outlive their chunk.

use crate::common::Run;
use crate::{Experiment, ONE_PROCEDURE, call, stderr};

#[test]
fn c_code_can_walk_the_chunks() {
    let calls = "repeat 2500; call 0 0; fill 0 0 1 i; add i 2 3; leave 0 0; end";
    let commands = format!("proc p; init 0 p 2 A:0 B:0; {calls}; walk 0");
    let expected: String = (0..2500).rev().map(|i| format!("{i} 2 3 0 {i}\n")).collect();
    assert_eq!(Experiment::new().command(&commands).text(), expected);
}

#[test]
fn numbers_of_every_width_are_written_in_full() {
    let edges = (0..10).flat_map(|power| [10_u32.pow(power) - 1, 10_u32.pow(power)]);
    let mut random = fastrand::Rng::with_seed(1);
    let others = (0..2000).map(|_| random.u32(..) >> random.u32(..32));
    let numbers: Vec<_> = edges.chain([1 << 31, u32::MAX]).chain(others).collect();
    let calls = numbers.iter().map(|n| call(&n.to_string(), &format!("{n} {} 0", !n)));
    let experiment = Experiment::new();
    experiment.run(&format!("{ONE_PROCEDURE}; {}; write", calls.collect::<Vec<_>>().join(";")));
    let row = |&n: &u32| format!("{n} {} 0 {}\n", !n, n.cast_signed());
    assert_eq!(experiment.rows(), numbers.iter().rev().map(row).collect::<String>());
}

#[test]
fn a_bad_number_gets_a_message() {
    let experiment = Experiment::new();
    let outside =
        "a size was given for a procedure that is not an initialized part of the experiment";
    for (misuse, message) in [
        ("init 2 m.g 0", "proc_num 2 >= num_procs 2"),
        ("init -1 m.g 0", "proc_num -1 < 0"),
        ("active 2 -1 m.f 1", "proc_num -1 < 0"),
        ("call 2 0", "proc_num 2 >= num_procs 2"),
        ("call -7 0", "proc_num -7 < 0"),
        ("call 1 0", "proc_num 1: not initialized"),
        ("leave 9 0", "proc_num 9 >= num_procs 2"),
        ("redo -1 0", "proc_num -1 < 0"),
        ("fill 1 0 0 5", "proc_num 1: not initialized"),
        ("fill 2 0 0 5", outside),
        ("fill -1 0 0 5", outside),
        ("fill 0 0 1 5", "m.f: bad argument number 1"),
        ("fill 0 0 -1 5", "m.f: bad argument number -1"),
        ("set 0 1; fill 0 0 0 5", "m.f: bad slot 1"),
        ("set 0 -1; leave 0 0", "m.f: bad slot -1"),
        ("set 0 1024; redo 0 0", "m.f: bad slot 1024"),
        ("repeat 3000; call 0 0; end; set 0 1024; leave 0 0", "m.f: bad slot 1024"),
    ] {
        let commands = format!("proc m.f; proc m.g; init 0 m.f 1 A:0; call 0 0; {misuse}");
        let output = experiment.command(&commands).output().unwrap();
        assert_eq!(
            (stderr(&output), output.status.code()),
            (format!("prog: {message}\n"), Some(1))
        );
    }
}

#[test]
fn a_step_out_of_order_is_reported_and_spoils_no_row() {
    let experiment = Experiment::new();
    let said =
        experiment.run(&format!("{ONE_PROCEDURE}; {}; leave 0 0; write", call("1", "4 2 0")));
    assert_eq!(said, "dropstat: m.f/1-0: ignoring a leave of a finished call in slot 0\n");
    assert_eq!(experiment.rows(), "4 2 0 1\n");
}

#[test]
fn an_unfinished_call_is_reported() {
    let experiment = Experiment::new();
    let said = experiment.run(&format!("{ONE_PROCEDURE}; {}; call 0 0; write", call("1", "4 2 0")));
    assert!(said.starts_with("dropstat: m.f/1-0: no row for 1 unfinished call;"), "{said}");
    assert_eq!(experiment.rows(), "4 2 0 1\n");
}

#[test]
fn a_slot_that_the_new_chunk_has_not_reached_belongs_to_the_old_one() {
    let experiment = Experiment::new();
    let inner = format!("repeat 1024; {}; end", call("1", "0 0 0"));
    let late = "set 1 1000; redo 0 1; add 500 50 0; leave 0 1";
    assert_eq!(
        experiment.run(&format!("{ONE_PROCEDURE}; {inner}; {}; {late}; write", call("2", "0 0 0"))),
        ""
    );
    let rows = experiment.rows();
    assert_eq!(rows.lines().position(|row| row == "500 50 0 1"), Some(24));
}

/// One call generates solutions, and for each of them another call runs and backtracks.
#[test]
fn nested_generators_are_exact_with_unique_slots_and_get_a_warning_without() {
    let inner = format!("{}; redo 0 0; leave 0 0", call("1", "2 0 0"));
    let commands = format!(
        "{ONE_PROCEDURE}; call 0 1; fill 0 1 0 99; leave 0 1; \
         repeat 3000; {inner}; redo 0 1; add 1 0 0; leave 0 1; end; write"
    );
    let experiment = Experiment::new();
    let output = experiment.command(&commands).env("DROPSTAT_UNIQUE_SLOTS", "1").succeed();
    assert_eq!(stderr(&output), "");
    assert_eq!(experiment.rows(), "2 0 0 1\n".repeat(3000) + "3000 0 0 99\n");

    let said = experiment.run(&commands);
    assert!(said.ends_with("set DROPSTAT_UNIQUE_SLOTS=1\n") && said.lines().count() == 1, "{said}");
}

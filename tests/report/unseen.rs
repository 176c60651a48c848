//! A gate does not pass on what it did not see.

use std::fs;

use crate::compiled::{framed, looping};
use crate::{Desk, recording, timed_recording};

const A: (&str, &str) = ("a.c", "const char a[100] = { 1 };");
const B: (&str, &str) = ("b.c", "const char b[900] = { 1 };");

#[test]
fn a_unit_that_was_not_compiled_is_unseen_and_one_that_was_deleted_is_gone() {
    let desk = Desk::new();
    desk.compile("old", &[A, B]).compile("new", &[A]);
    desk.gate("size:up:1%").ends(2).says("did not compile b.c");
    desk.gate("size:up:1% --unit !b.c").ends(0);
    fs::remove_file(desk.path("b.c")).unwrap();
    desk.gate("size:up:1%").ends(0).says("1 only in old (b.c)");
}

#[test]
fn a_failed_build_is_not_judged_on_either_side() {
    for (whole, failed) in [("old", "new"), ("new", "old")] {
        let desk = Desk::new();
        desk.compile(whole, &[A]).put("bad.c", "int");
        desk.run(&format!("run -o {failed} -- gcc -O2 -c a.c bad.c")).ends(1);
        desk.gate("size:up:1%").ends(2).says("on a build that failed");
        desk.run("diff old new --measure size").ends(0);
    }
}

#[test]
fn nor_is_an_earlier_build_or_a_unit_that_counts_twice() {
    let desk = Desk::new();
    desk.compile("old", &[A]).compile("new", &[A]).gate("size:up:1%").ends(0);
    desk.run("run -o new -- true").ends(0);
    desk.gate("size:up:1%").ends(2).says("an earlier build");
    desk.compile("new", &[A]).build("old", "--append -- gcc -O2", &[A]);
    desk.gate("size:up:1%").ends(2).says("counted twice");
}

#[test]
fn a_missing_compile_stays_missing_in_a_baseline_and_in_a_saved_report() {
    let desk = Desk::new();
    desk.compile("old", &[A]).compile("new", &[A]).put("old/gcc-1.partial", "");
    desk.gate("size:up:1%").ends(2).says("compiles are missing");
    desk.run("report old.base --measure size").says("1 compile is missing");
    desk.put("saved", desk.run("report old --measure size --format json").stdout);
    desk.run("diff saved new --fail-on size:up:1%").ends(2).says("compiles are missing");
}

#[test]
fn a_unit_without_the_measure_is_unseen_even_on_both_sides() {
    let desk = Desk::new();
    desk.put(A.0, A.1).put(B.0, B.1);
    for side in ["old", "new"] {
        desk.run(&format!("run -o {side} -- sh -c gcc~-c~a.c&&gcc~-S~b.c")).ends(0);
    }
    desk.gate("size:up:1%").ends(2).says("no size for b.c");
    desk.gate("size:up:1% --unit !b.c").ends(0);
}

#[test]
fn so_is_code_that_is_left_to_a_link() {
    let desk = Desk::new();
    desk.put(A.0, A.1).put("b.c", looping("add"));
    for side in ["old", "new"] {
        desk.run(&format!("run --remarks -o {side} -- sh -c gcc~-O2~-c~a.c&&gcc~-O3~-flto~-c~b.c"))
            .ends(0);
    }
    for rule in ["size:up:1%", "vectorize:lost"] {
        desk.gate(rule).ends(2).says("the code of b.c is made by the link");
    }
}

#[test]
fn objects_are_not_judged_against_a_linked_file() {
    let desk = Desk::new();
    desk.put("a.c", "int main(void) { return 0; }").run("run -o old -- gcc a.c -o prog").ends(0);
    desk.run("diff old prog --fail-on size:up:9000%").ends(2).says("measured different things");
}

#[test]
fn a_namesake_in_another_file_hides_nothing() {
    let desk = Desk::new();
    let disk = framed("step", "disk", 2000);
    desk.compile("old", &[("disk.c", &disk), ("radio.c", &framed("step", "radio", 88))]);
    desk.compile("new", &[("disk.c", &disk), ("radio.c", &framed("step", "radio", 1384))]);
    for key in ["function", "source"] {
        desk.gate(&format!("stack/{key}:up:256"))
            .ends(1)
            .says("the stack of step, radio.c went up");
    }
    desk.run("diff old new --measure stack").prints("step      radio.c");
    desk.run("summary old new").prints("step: radio.c");
    desk.put("saved", desk.run("report old --measure stack --format json").stdout);
    desk.run("diff saved new --fail-on stack/function:up:256")
        .says("largest of the functions called step");

    // One that is new is judged as new, unless it is one more copy of the same.
    for (bytes, status) in [(1384, 1), (2000, 0)] {
        desk.compile("old", &[("disk.c", &disk)]);
        desk.compile("new", &[("disk.c", &disk), ("radio.c", &framed("step", "radio", bytes))]);
        desk.gate("stack/function:up:256").ends(status);
    }
}

#[test]
fn nor_does_one_that_shrinks_by_as_much() {
    let desk = Desk::new();
    let unit =
        |name, bytes| format!("static char pool[{bytes}]; char *{name}(void) {{ return pool; }}");
    desk.compile("old", &[("a.c", &unit("a", 100)), ("b.c", &unit("b", 1100))]);
    desk.compile("new", &[("a.c", &unit("a", 1100)), ("b.c", &unit("b", 100))]);
    desk.gate("size/function:up:256").ends(1).says("pool, a.c went up from 100 to 1,100");
    desk.gate("size:any:0").ends(0);
}

#[test]
fn fit_is_a_gate_like_the_others() {
    let desk = Desk::new();
    let calls: String = (1..200).map(|size| format!("{size} {size} 0 {size}\n")).collect();
    desk.put("d/ComplexityData/f", calls).put("d/ComplexityArgs/f", "X profiled_input\n");
    desk.run("fit d --max-exponent 1.5").ends(0);
    desk.put("untimed/1.dropstat", recording("a.c", &[("f", "fre1", "Eliminated", None, 7)]));
    desk.run("fit d untimed --max-exponent 1.5").ends(2).says("have no times");
    desk.put("d/gcc-1.partial", "");
    desk.run("fit d --max-exponent 1.5").ends(2).says("compiles are missing");
    desk.run("fit d").ends(0);
}

#[test]
fn a_clocked_time_has_its_noise_in_every_command() {
    let desk = Desk::new();
    for (side, milliseconds) in [("old", 5000), ("near", 5300), ("far", 6000)] {
        desk.put(format!("{side}/1.dropstat"), timed_recording(&[("f", "fre", milliseconds)]));
    }
    desk.run("diff old near --time --fail-on time:up:1%").ends(0).prints("within the noise");
    desk.run("summary old near").prints("within the noise").prints("Nothing differs");
    desk.run("diff old far --time --fail-on time:up:19%").ends(1).prints("(+20.0%)");
    desk.run("summary old far").prints("(+20.0%)");
}

#[test]
fn a_change_that_is_spread_thinly_is_not_called_none() {
    let desk = Desk::new();
    let names: Vec<_> = (0..200).map(|number| format!("p{number}")).collect();
    for (side, milliseconds) in [("old", 20), ("new", 26)] {
        let times = Vec::from_iter(names.iter().map(|name| (&**name, &**name, milliseconds)));
        desk.put(format!("{side}/1.dropstat"), timed_recording(&times));
    }
    for command in ["summary old new", "diff old new --time"] {
        let said = desk.run(command).prints("(+30.0%)").prints("The change is spread").stdout;
        assert!(!said.contains("Nothing differs") && !said.contains("No differences"), "{said}");
    }
}

#[test]
fn the_assembler_and_the_linker_have_an_error_and_one_unit_each_at_most() {
    let desk = Desk::new();
    desk.put("src/a.c", "int main(void) { return 0; }");
    desk.run("run -o all -- sh -c gcc~-c~src/a.c&&gcc~a.o~-o~src/a").ends(0);
    let folders = desk.json("report all --measure cpu --by folder");
    let own = folders.as_array().unwrap().iter().find(|row| row["folder"] == "src").unwrap();
    assert_eq!(own["units"], 2);
    desk.run("run -o link -- gcc a.o -o src/a")
        .ends(0)
        .says("recorded: 1 unit")
        .says("only assembled or linked");
    assert!(
        desk.json("report link --measure cpu")[0]["error_nanoseconds"].as_u64().unwrap() > 100_000
    );
}

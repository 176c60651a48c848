//! Comparing two builds, and gating on the result.

use serde_json::json;

use crate::{Desk, recording, timed_recording};

fn builds() -> Desk {
    let desk = Desk::new();
    let old = [
        ("f", "fre1", "Eliminated", None, 600),
        ("g", "fre2", "Eliminated", None, 400),
        ("f", "vect1", "Vectorized loops", None, 4),
        ("f", "dce1", "a::b", None, 9),
    ];
    let new = [
        ("f", "fre1", "Eliminated", None, 600),
        ("g", "fre2", "Eliminated", None, 377),
        ("g", "unroll1", "Unrolled", None, 50),
        ("f", "dce1", "a::b", None, 9),
    ];
    desk.put("old/1.dropstat", recording("a.c", &old))
        .put("new/1.dropstat", recording("a.c", &new));
    desk
}

#[test]
fn shows_the_union_largest_change_first() {
    let desk = builds();
    let table = desk.run("diff old new").ends(0);
    let expected = "\
pass    counter             old  new   change  percent
unroll  Unrolled              0   50    up 50      new
fre     Eliminated        1,000  977  down 23    -2.3%
vect    Vectorized loops      4    0   down 4     gone

1 up, 2 down, 1 unchanged. 3 rows.
";
    assert_eq!((&*table.stdout, &*table.stderr), (expected, ""));
    let lost = desk.json("diff old new --by function --pass vect");
    assert_eq!(lost, json!([{"function": "f", "old": 4, "new": 0}]));
    desk.run("diff old old").ends(0).prints("No differences in 3 rows.");
    assert_eq!(desk.json("diff old old"), json!([]));
}

#[test]
fn rules_trip_past_their_threshold() {
    let desk = builds();
    let cases = [
        ("fre:Eliminated:down:22", 1),
        ("fre:Eliminated:down:23", 0),
        ("fre:Eliminated:down:2.2%", 1),
        ("fre:Eliminated:down:2.3%", 0),
        ("fre:Eliminated:up:0", 0),
        ("fre:Eliminated:any:0", 1),
        ("fre1:Eliminated:any:0", 0),
        ("fre2:Eliminated:down:5%", 1),
        ("unroll:*:up:1000%", 1),
        ("vect:Vectorized~loops:down:99%", 1),
        ("dce:a::b:any:0", 0),
        ("*:*:down:23", 0),
        ("fre:Eliminated:worse:1", 2),
        ("fre:Eliminated:down:-1", 2),
        ("fre:Eliminated:down:5ms", 2),
        ("fre:Eliminated", 2),
        ("vect:Eliminated:down:1", 2),
    ];
    for (rule, status) in cases {
        for view in ["", " --by function --top 1"] {
            let answer = desk.run(&format!("diff old new --fail-on {rule}{view}"));
            assert_eq!(answer.status, status, "{rule}: {answer:#?}");
        }
    }
    desk.run("diff old new --fail-on fre:Elimnated:down:1").says("did you mean 'Eliminated'?");
    desk.run("diff old new --fail-on fre:*:down:1 --format markdown")
        .prints("fre \"Eliminated\" went down from 1,000 to 977 (-2.3%)")
        .prints("| `fre` | `Eliminated` | 1,000 | 977 | down 23 | -2.3% |");
}

#[test]
fn a_gate_does_not_pass_on_incomplete_input() {
    let desk = builds();
    let gate = "diff old new --fail-on fre:*:up:0";
    desk.run(gate).ends(0);
    desk.put("new/2.partial", "");
    desk.run("diff old new").ends(0).says("1 compile is missing");
    desk.run(gate).ends(2).says("cannot be judged");
    let desk = builds();
    desk.put("old/2.dropstat", "dropstat").run(gate).ends(2).says("truncated");
}

#[test]
fn a_saved_report_is_a_baseline() {
    let desk = builds();
    let save = |name, keys: &str| {
        desk.put(name, desk.run(&format!("report old --by {keys} --format json")).stdout)
    };
    save("base.json", "pass,counter");
    assert_eq!(desk.json("diff base.json new"), desk.json("diff old new"));
    assert_eq!(desk.run("diff base.json new").stderr, "");
    desk.run("diff base.json new --fail-on fre:Eliminated:down:1%").ends(1);
    for asked in ["--by function", "--function f"] {
        desk.run(&format!("diff base.json new {asked}")).ends(2).says("--by pass,counter,function");
    }
    save("functions.json", "function");
    assert_eq!(desk.json("diff functions.json new"), desk.json("diff old new --by function"));
    assert_eq!(desk.json("diff new functions.json"), desk.json("diff new old --by function"));
    desk.run("diff functions.json new --fail-on *:*:up:0").ends(2).says("has no pass");
    desk.put("changes.json", desk.run("diff old new --format json").stdout);
    desk.run("diff changes.json new").ends(2).says("changes.json: line 2: unknown field `old`");
}

#[test]
fn warns_of_different_units() {
    let desk = builds();
    desk.put("new/2.dropstat", recording("b.c", &[]));
    desk.run("diff old new").ends(0).says("different units: 1 only in new (b.c)");
    assert_eq!(desk.run("diff old new --unit a.c").stderr, "");
}

#[test]
fn pass_numbers_may_differ() {
    let desk = Desk::new();
    desk.put("11/a.c.331t.statistics", "43 fre \"Eliminated\" \"f\" 5\n");
    desk.put("12/a.c.339t.statistics", "47 fre \"Eliminated\" \"f\" 6\n");
    assert_eq!(desk.rows("diff 11 12 --by unit,pass"), ["a.c,fre,5,6"]);
    assert_eq!(desk.run("diff 11/a.c.331t.statistics 12").stderr, "");
    desk.run("diff 11 12 --by instance").says("numbers change between GCC versions");
}

#[test]
fn compares_times() {
    let desk = Desk::new();
    desk.put("old/1.dropstat", timed_recording(&[("f", "fre", 100)]));
    desk.put("new/1.dropstat", timed_recording(&[("f", "fre", 160)]));
    assert_eq!(desk.json("diff old new"), json!([]));
    let expected =
        json!([{"pass": "fre", "old_nanoseconds": 100_000_000, "new_nanoseconds": 160_000_000}]);
    assert_eq!(desk.json("diff old new --time"), expected);
    desk.put("base.json", desk.run("report old --time --format json").stdout);
    assert_eq!(desk.json("diff base.json new --time"), expected);
    desk.run("diff base.json new").ends(2).says("add --time");
    for (threshold, status) in [("50ms", 1), ("0.1s", 0), ("50%", 1), ("50", 2)] {
        desk.run(&format!("diff base.json new --time --fail-on fre:time:up:{threshold}"))
            .ends(status);
    }
}

//! Tables of counts that do not mislead, beside machine formats that keep their rows.

use dropstat::record::fact;

use crate::{Desk, Row, timed_recording, writer};

fn compiled(version: &str, options: &str, rows: &[Row]) -> Vec<u8> {
    let mut writer = writer("gcc", "a.c", rows);
    for (name, value) in
        [(fact::COMPILER, "GCC"), (fact::VERSION, version), (fact::OPTIONS, options)]
    {
        writer.fact(name, value.as_bytes());
    }
    writer.finish()
}

fn builds() -> Desk {
    let old = [
        ("f", "fre1", "RPO blocks", None, 900),
        ("f", "fre1", "Eliminated", None, 10),
        ("f", "ccp1", "Statements deleted", None, 20),
        ("g", "fre1", "RPO blocks", None, 5),
    ];
    let new = [
        ("f", "fre1", "RPO blocks", None, 100),
        ("f", "fre1", "Eliminated", None, 17),
        ("f", "ccp1", "Statements removed", None, 21),
        ("f", "combine1", "attempts", None, 5000),
    ];
    let desk = Desk::new();
    desk.put("old/1.dropstat", compiled("12.2.0", "-O2 -g", &old));
    desk.put("new/1.dropstat", compiled("15.1.0", "-O3 -g", &new));
    desk
}

#[test]
fn bookkeeping_is_set_aside_in_tables_alone() {
    let desk = builds();
    let table = desk.run("report old").prints("Set aside: 1 row");
    assert!(!table.stdout.contains("RPO blocks"));
    desk.run("report old --counter RPO*").prints("RPO blocks");
    assert_eq!(desk.rows("report old")[0], "fre,RPO blocks,905");
}

#[test]
fn a_table_never_adds_up_unlike_counters() {
    let desk = builds();
    let table = desk
        .run("report old --by function")
        .prints("f         ccp   Statements deleted     20  and 2 more\ng ");
    assert!(!table.stdout.contains("930"));
    desk.run("report old --by function --counter Eliminated")
        .prints("function  count\nf            10\n");
    desk.run("diff old new --by function")
        .prints("f         fre   Eliminated   10   17    up 7   +70.0%  and 1 more");
    assert_eq!(desk.rows("report old --by function"), ["f,930", "g,5"]);
}

#[test]
fn compilers_and_options_come_first_and_counters_are_matched_across_them() {
    let desk = builds();
    let table = desk.run("diff old new").ends(0).stdout;
    assert!(table.starts_with(
        "The compilers differ: GCC 12.2.0 → GCC 15.1.0.\nThe options differ in 1 unit: -O2 → -O3.\n"
    ));
    let (shared, one_sided) = table.split_once("Only one of the compilers").unwrap();
    assert!(
        shared.contains("Statements removed   20   21") && !shared.contains("attempts"),
        "{table}"
    );
    assert!(one_sided.contains("attempts") && !one_sided.contains("Statements"), "{table}");
    assert!(desk.rows("diff old new").contains(&"ccp,Statements deleted,20,0".into()));
    desk.run("diff old new --fail-on ccp:Statements~deleted:down:0").ends(0);
    desk.run("diff old new --fail-on ccp:Statements~deleted:up:0").ends(1);
}

#[test]
fn one_diff_gates_counts_and_times() {
    let desk = Desk::new();
    desk.put("old/1.dropstat", timed_recording(&[("f", "fre", 100)]));
    desk.put("new/1.dropstat", timed_recording(&[("f", "fre", 160)]));
    for view in ["", " --time"] {
        for (limit, status) in [("50ms", 1), ("70ms", 0), ("50%", 1)] {
            let rules = format!("--fail-on fre:Eliminated:any:0 --fail-on fre:time:up:{limit}");
            desk.run(&format!("diff old new {rules}{view}")).ends(status);
        }
    }
}

#[test]
fn a_missing_compile_is_named_and_a_notice_passed_on() {
    let desk = builds();
    let mut killed = writer("gcc", "huge.c", &[]);
    killed.fact(fact::MISSING, b"it was killed");
    let mut notice = writer("run", "", &[]);
    notice.fact(fact::NOTICE, b"this is the previous recording");
    desk.put("new/2.partial", killed.finish()).put("new/3.dropstat", notice.finish());
    desk.run("report new")
        .says("huge.c (it was killed)")
        .says("previous recording")
        .prints("1 unit in 1 file");
    desk.run("diff old new --fail-on fre:*:up:100").ends(2);
    desk.run("diff old new --fail-on fre:*:up:100 --unit a.c").ends(0);
}

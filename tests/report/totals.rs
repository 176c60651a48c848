//! Grouping, filtering and ordering.

use std::collections::BTreeMap;

use serde_json::json;

use crate::{Desk, recording, timed_recording, writer};

fn build() -> Desk {
    let desk = Desk::new();
    let first = [
        ("_Z1gi", "fre1", "Eliminated", None, 5),
        ("_Z1gd", "fre2", "Eliminated", None, 3),
        ("_Z1gd", "fre2", "Iterations", Some(1), 3),
        ("i", "fre2", "Iterations", Some(3), 1),
    ];
    desk.put("dropstat.out/1.dropstat", recording("a.cc", &first));
    desk.put("dropstat.out/2.dropstat", recording("b.c", &[("h", "pre1", "Eliminated", None, 2)]));
    let probe = recording("<probe>/conftest.c", &[("main", "ccp1", "Deleted", None, 1)]);
    desk.put("dropstat.out/3.dropstat", probe);
    desk
}

#[test]
fn groups_by_any_keys() {
    let desk = build();
    let by_default = ["fre,Eliminated,8", "fre,Iterations,4", "pre,Eliminated,2", "ccp,Deleted,1"];
    assert_eq!(desk.rows("report"), by_default);
    assert_eq!(desk.rows("report --top 1"), by_default[..1]);
    assert_eq!(desk.rows("report --sort key --by pass,pass"), ["ccp,1", "fre,12", "pre,2"]);
    let by_function = ["g(double),6", "g(int),5", "h,2", "i,1", "main,1"];
    assert_eq!(desk.rows("report --by function"), by_function);
    assert_eq!(
        desk.json("report --by unit,instance,value --unit a.cc --pass fre2"),
        json!([
            {"unit": "a.cc", "instance": "fre2", "value": null, "count": 3},
            {"unit": "a.cc", "instance": "fre2", "value": 1, "count": 3},
            {"unit": "a.cc", "instance": "fre2", "value": 3, "count": 1},
        ])
    );
}

#[test]
fn filters_match_what_is_shown() {
    let desk = build();
    let passes = |filters: &str| desk.rows(&format!("report --by pass {filters}"));
    assert_eq!(passes("--function g(int)"), ["fre,5"]);
    assert_eq!(passes("--function g"), ["fre,11"]);
    assert_eq!(passes("--pass ?re --counter Elim*"), ["fre,8", "pre,2"]);
    assert_eq!(passes("--pass fre1 --pass ccp"), ["fre,5", "ccp,1"]);
    assert_eq!(passes("--unit *.c"), ["pre,2", "ccp,1"]);
    assert_eq!(passes("--no-probes"), ["fre,12", "pre,2"]);
}

#[test]
fn a_filter_can_leave_names_out() {
    let desk = build();
    let passes = |filters: &str| desk.rows(&format!("report --by pass {filters}"));
    assert_eq!(passes("--pass !fre"), ["pre,2", "ccp,1"], "its instances go with a pass");
    assert_eq!(passes("--pass fre --pass !fre1 --counter Elim*"), ["fre,3"]);
    assert_eq!(passes("--function g --function !g(int)"), ["fre,6"]);
    assert_eq!(passes("--counter !Iter* --counter !Deleted"), ["fre,8", "pre,2"]);
    desk.run("report --counter !elimnated").ends(0).says("did you mean 'Eliminated'?");
    desk.run(r"report --pass \x21fre").ends(0).says("no pass matches");
}

#[test]
fn suggests_what_was_meant() {
    let desk = build();
    desk.run("report --by fucntion").ends(2).says("a similar value exists: 'function'");
    desk.run("report --counter elimnated").ends(0).says("did you mean 'Eliminated'?");
    assert_eq!(desk.json("report --pass zzzzzz"), json!([]));
    assert_eq!(desk.run("report --counter Deleted").stderr, "");
}

#[test]
fn shows_and_ranks_histograms() {
    let desk = build();
    desk.run("report").prints("fre   Iterations      4    1  1.50    3  █·▃\n");
    let ranked = desk.rows("report --by function --counter Iterations --sort max");
    assert_eq!(ranked, ["i,1,3", "g(double),3,1"]);
}

#[test]
fn lists_procedures_and_branches_by_default() {
    for host in ["mercury", "branch"] {
        let desk = Desk::new();
        desk.put("1.dropstat", writer(host, "u", &[("p/2", "pass", "calls", None, 4)]).finish());
        assert_eq!(desk.rows("report ."), ["p/2,pass,calls,4"]);
    }
}

#[test]
fn sums_and_values_may_be_extreme() {
    let desk = Desk::new();
    let rows = [i64::MIN, i64::MAX, 0].map(|value| ("f", "p", "c", Some(value), i64::MAX));
    desk.put("1.dropstat", recording("u", &rows));
    assert_eq!(desk.rows("report ."), ["p,c,27670116110564327421"]);
    desk.run("report .").ends(0).prints("27,670,116,110,564,327,421");
}

#[test]
fn times_stay_apart_from_counts() {
    let desk = build();
    desk.put(
        "t/1.dropstat",
        timed_recording(&[("f", "fre", 30), ("g", "fre", 45), ("g", "ira", 25)]),
    );
    assert_eq!(desk.rows("report t"), ["fre,Eliminated,7"]);
    desk.run("report t").says("add --time");
    desk.run("report t --time").prints("fre   75.0 ms  75.0%");
    assert_eq!(
        desk.json("report t --time --by function"),
        json!([
            {"function": "g", "nanoseconds": 70_000_000},
            {"function": "f", "nanoseconds": 30_000_000},
        ])
    );
    desk.run("report --time").ends(2).says("dropstat run --time");
    desk.run("report t dropstat.out --time").ends(0).says("no times for 3 compiles");
    desk.run("report t --time --by counter").ends(2).says("times have no counter");
}

#[test]
fn the_split_into_files_and_their_order_do_not_matter() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..10 {
        let desk = Desk::new();
        let mut rows: Vec<_> = (0..300)
            .map(|_| {
                let [function, pass, counter] =
                    [(); 3].map(|()| ["a", "b", "c"][random.usize(..3)]);
                let value = random.bool().then(|| random.i64(-2..3));
                (function, pass, counter, value, random.i64(-5..100))
            })
            .collect();
        let mut expected = BTreeMap::<_, i64>::new();
        for &(function, _, counter, value, count) in &rows {
            *expected.entry((function, counter, value)).or_default() += count;
        }
        let line = |((function, counter, value), count): ((_, _, Option<i64>), _)| {
            let value = value.map(|value| value.to_string()).unwrap_or_default();
            format!("{function},{counter},{value},{count}")
        };
        random.shuffle(&mut rows);
        for (index, part) in rows.chunks(random.usize(1..300)).enumerate() {
            desk.put(format!("{index}.dropstat"), recording("u", part));
        }
        let found = desk.rows("report . --by function,counter,value --sort key");
        assert_eq!(found, expected.into_iter().map(line).collect::<Vec<_>>());
    }
}

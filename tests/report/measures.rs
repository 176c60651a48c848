//! Measures that the command knows only from their declarations.

use dropstat::record::{Combine, Field, FrameId, Key, KeyKind, Measure, MeasureId, Writer, fact};
use serde_json::{Value, json};

use crate::{Desk, recording, writer};

const MILLISECOND: i64 = 1_000_000;

fn declare(
    writer: &mut Writer,
    name: &str,
    unit: &str,
    combine: Combine,
    keys: &[Key],
) -> MeasureId {
    let sampling_period = if unit == "nanoseconds" { MILLISECOND as u64 } else { 0 };
    let default_keys = keys[0].name;
    writer.measure(Measure { name, unit, about: "", combine, sampling_period, default_keys, keys })
}

/// Each symbol has a size and a frame. Those of C++ are inline, and a frame of 1 is a lower bound.
fn unit(name: &str, symbols: &[(&str, i64, i64)]) -> Vec<u8> {
    let mut writer = writer("gcc", name, &[("f", "fre1", "Eliminated", None, symbols[0].1)]);
    writer.fact(fact::MEASURES, b"count,size,stack");
    let function = Key::new("function", KeyKind::Symbol);
    let keys = [function, Key::new("identity", KeyKind::Identity)];
    let size = declare(&mut writer, "size", "bytes", Combine::Once, &keys);
    let keys = [function, Key::new("lower_bound", KeyKind::Flag)];
    let stack = declare(&mut writer, "stack", "bytes", Combine::Maximum, &keys);
    for &(symbol, bytes, frame) in symbols {
        let text = writer.text(symbol.as_bytes());
        let identity = if symbol.starts_with("_Z") { text } else { Default::default() };
        writer.row(size, &[Field::Text(text), Field::Text(identity)], bytes);
        writer.row(stack, &[Field::Text(text), Field::Flag(frame == 1)], frame);
    }
    writer.finish()
}

fn builds() -> Desk {
    let desk = Desk::new();
    desk.put(
        "old/a.dropstat",
        unit("a.cc", &[("w.isra.0", 100, 16), ("_Z1gi", 50, 32), ("s", 5, 1)]),
    );
    desk.put("old/b.dropstat", unit("lib/b.cc", &[("s", 5, 8), ("_Z1gi", 40, 24)]));
    desk.put(
        "new/a.dropstat",
        unit("a.cc", &[("w.isra.3", 110, 16), ("_Z1gi", 50, 32), ("s", 5, 1)]),
    );
    desk.put("new/b.dropstat", unit("lib/b.cc", &[("s", 5, 400), ("_Z1gi", 40, 24)]));
    desk
}

/// The named columns of each row.
fn columns(rows: &Value, names: &[&str]) -> Value {
    let row = |row: &Value| names.iter().map(|&name| row[name].clone()).collect::<Value>();
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_shared_symbol_counts_once_and_a_namesake_each_time() {
    let desk = builds();
    assert_eq!(
        desk.rows("report old --measure size --by source"),
        ["w,100,1,0", "g(int),50,2,40", "s,10,1,0"]
    );
    assert_eq!(desk.rows("report old --measure size --by folder"), [".,155,1,0", "lib,45,1,0"]);
    desk.run("report old --measure size --by unit").prints("In all: 160 bytes, counting once");
}

#[test]
fn a_maximum_is_not_added_up_and_keeps_its_flag() {
    let desk = builds();
    assert_eq!(
        desk.rows("report old --measure stack"),
        ["g(int),32,false", "w.isra.0,16,false", "s,8,true"]
    );
    desk.run("report old --measure stack")
        .prints("8 (lower bound)")
        .prints("The largest: 32 bytes");
}

#[test]
fn a_measure_that_no_release_knows_works_everywhere() {
    let desk = Desk::new();
    for (side, joules) in [("old", 5), ("new", 9)] {
        let mut writer = writer("gcc", "a.c", &[]);
        let keys = [Key::new("core", KeyKind::Number)];
        let energy = declare(&mut writer, "energy", "joules", Combine::Sum, &keys);
        for core in [Some(10), Some(2), None] {
            writer.row(energy, &[Field::Number(core)], joules);
        }
        desk.put(format!("{side}/1.dropstat"), writer.finish());
    }
    assert_eq!(desk.rows("report old --measure energy"), [",5", "2,5", "10,5"]);
    let changed = desk.json("diff old new --measure energy --where core=2");
    assert_eq!(changed, json!([{"core": 2, "old_joules": 5, "new_joules": 9}]));
    desk.run("diff old new --measure energy --fail-on energy/core:up:3").ends(1);
    desk.run("diff old new --measure energy --fail-on energy/core:up:4").ends(0);
}

#[test]
fn what_is_lacking_is_an_error_and_never_zero() {
    let desk = builds();
    desk.put("bare/1.dropstat", recording("c.c", &[("f", "fre1", "Eliminated", None, 1)]));
    desk.run("report bare --measure size").ends(2).says("no size in bare").says("dropstat run");
    desk.run("report old --measure remarks").ends(2).says("dropstat run --remarks");
    desk.run("report old --measure sise").ends(2).says("count, size, stack");
    desk.run("report old --measure size --by pass").ends(2).says("size has no key 'pass'");
    desk.run("report old --measure size --pass fre").ends(2).says("size has no key 'pass'");
    desk.run("report old bare --measure size").ends(0).says("no size for 1 compile: c.c");
    desk.run("diff bare new --fail-on size:up:1").ends(2).says("no size in bare");
    desk.put("new/b.dropstat", recording("lib/b.cc", &[]));
    desk.run("diff old new --fail-on size:up:50%")
        .ends(2)
        .says("only one side has size for lib/b.cc");
}

#[test]
fn renumbered_clones_are_paired() {
    let changed = builds().json("diff old new --measure size");
    assert_eq!(
        columns(&changed, &["function", "old_bytes", "new_bytes"]),
        json!([["w.isra.3", 100, 110]])
    );
}

#[test]
fn rules_of_any_measures_mix_and_name_their_rows() {
    let desk = builds();
    let cases = [
        ("size:up:6%", 1),
        ("size:up:7%", 0),
        ("size:up:9", 1),
        ("size:up:1KiB", 0),
        ("size:down:0", 0),
        ("size/function:up:10", 0),
        ("size/unit:up:9", 1),
        ("stack:up:367", 1),
        ("stack:up:368", 0),
        ("stack/function:up:391", 1),
        ("stack/function:up:392", 0),
        ("size:up:5ms", 2),
        ("size/pass:up:5", 2),
        ("sise:up:5", 2),
    ];
    for (rule, status) in cases {
        for view in ["", " --measure stack --by unit", " --pass fre"] {
            let answer = desk.run(&format!("diff old new --fail-on {rule}{view}"));
            assert_eq!(answer.status, status, "{rule}{view}: {answer:#?}");
        }
    }
    desk.run(
        "diff old new --fail-on size:up:2% --fail-on stack/function:up:256 --fail-on fre:*:up:0",
    )
    .ends(1)
    .says("the total size went up from 160 to 170 bytes (+6.2%); most in w.isra.3 +10")
    .says("the stack of s, lib/b.cc went up from 8 to 400 bytes")
    .says("fre \"Eliminated\" went up from 105 to 115 (+9.5%); most in f +10");
    desk.run("diff old new --fail-on size:up:0 --function g").ends(0);
}

#[test]
fn a_function_that_becomes_a_clone_trips_no_rule() {
    let desk = Desk::new();
    desk.put("old/a.dropstat", unit("a.c", &[("w", 900, 4096)]));
    desk.put("new/a.dropstat", unit("a.c", &[("w.constprop.0", 900, 4096)]));
    desk.run("diff old new --fail-on stack/function:up:256 --fail-on size/function:any:0").ends(0);
}

#[test]
fn a_saved_report_of_any_measure_is_a_baseline() {
    let desk = builds();
    for measure in ["size", "stack"] {
        desk.put(
            "base.json",
            desk.run(&format!("report old --measure {measure} --format json")).stdout,
        );
        let changes = |old| {
            let rows = desk.json(&format!("diff {old} new --measure {measure} --by source"));
            columns(&rows, &["source", "old_bytes", "new_bytes"])
        };
        assert_eq!(changes("base.json"), changes("old"));
        let gate = |limit| {
            desk.run(&format!(
                "diff base.json new --measure {measure} --fail-on {measure}:up:{limit}"
            ))
        };
        gate(9).ends(1);
        gate(368).ends(0);
    }
    desk.run("diff base.json new --measure size").ends(2).says("no size in base.json");
    desk.put("units.json", desk.run("report old --measure size --by unit --format json").stdout);
    desk.run("diff units.json new --measure size --fail-on size:up:0")
        .ends(2)
        .says("save it by function");
}

/// `main.cc` includes `a.h` and then `b.h`, both of which include `shared.h`. A template recurs.
fn sampled(milliseconds: i64) -> Vec<u8> {
    let mut writer = writer("gcc", "main.cc", &[]);
    let keys = ["header", "template"].map(|name| Key::new(name, KeyKind::Chain));
    let cpu = declare(&mut writer, "cpu", "nanoseconds", Combine::Sum, &keys);
    let mut chain = |names: &[&str]| {
        names.iter().fold(FrameId::default(), |parent, name| {
            let name = writer.text(name.as_bytes());
            writer.frame(parent, name)
        })
    };
    let (shared, b) = (chain(&["main.cc", "a.h", "shared.h"]), chain(&["main.cc", "b.h"]));
    let (outer, inner) = (chain(&["ns::T<2>"]), chain(&["ns::T<2>", "ns::T<1>"]));
    for (header, template, time) in
        [(shared, inner, milliseconds), (b, outer, 30), (b, FrameId(0), 5)]
    {
        writer.row(cpu, &[Field::Chain(header), Field::Chain(template)], time * MILLISECOND);
    }
    writer.link(shared, b);
    writer.link(b, shared);
    writer.finish()
}

#[test]
fn chains_give_self_and_inclusive_values() {
    let desk = Desk::new();
    desk.put("1.dropstat", sampled(100)).put("2.dropstat", sampled(100));
    let times = |options: &str| {
        let rows = desk.json(&format!("report . --measure cpu --by {options}"));
        let row = |row: &Value| {
            let [own, total] = ["nanoseconds", "total_nanoseconds"]
                .map(|name| row[name].as_i64().unwrap_or(0) / MILLISECOND);
            format!("{} {own} {total}", row[options.split(' ').next().unwrap()].as_str().unwrap())
        };
        rows.as_array().unwrap().iter().map(row).collect::<Vec<_>>()
    };
    assert_eq!(times("header"), ["shared.h 200 270", "b.h 70 270", "a.h 0 270", "main.cc 0 270"]);
    assert_eq!(times("template --sort total"), ["ns::T<2> 60 260", "ns::T<1> 200 200", " 10 10"]);
    assert_eq!(times("family"), ["ns::T 260 260", " 10 10"], "recursion counts once");
    assert_eq!(times("namespace")[0], "ns 260 260");
    assert_eq!(times("header_chain")[0], "main.cc → a.h → shared.h 200 270");
    assert_eq!(times("header --where template=T<1>")[0], "shared.h 200 200");
    assert_eq!(times("template --where template=T<2>"), ["ns::T<2> 60 260"]);
    assert_eq!(desk.json("report . --measure cpu")[0]["units"], 2);
}

#[test]
fn sampling_error_is_shown_and_allowed_for() {
    let desk = Desk::new();
    for (side, milliseconds) in [("old", 400), ("near", 440), ("far", 800)] {
        desk.put(format!("{side}/1.dropstat"), sampled(milliseconds));
    }
    // 400 samples of 1 ms have a standard deviation of 20 ms.
    desk.run("report old --measure cpu --by family --where header=a.h").prints("±40.");
    desk.run("diff old near --measure cpu --fail-on cpu:up:1%")
        .ends(0)
        .prints("No differences beyond")
        .says("rule 'cpu:up:1%' is finer than the noise: 1 change is past its threshold");
    desk.run("diff old far --measure cpu --fail-on cpu/header:up:50%").ends(1).says("shared.h");
}

//! Traces and folded stacks.

use std::collections::BTreeMap;

use dropstat::record::fact;
use serde_json::{Value, json};

use crate::common::{self, Run};
use crate::{Site, compile};

const AWKWARD: [&str; 6] = ["a;b", "two\nlines", "cr\r", "level 2", "\"größe\"", " padded "];

/// A span's lane, its names from the outermost, and its start and length in milliseconds.
type Span = (String, String, i64, i64);

/// Fails unless the events are sorted and properly nested.
fn spans(trace: &str) -> Vec<Span> {
    let trace: Value = serde_json::from_str(trace).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(events.is_sorted_by_key(|event| event["ts"].as_i64().unwrap()));
    let (mut lanes, mut spans) = (BTreeMap::<_, (String, Vec<(&str, i64)>)>::new(), Vec::new());
    for event in events {
        let (lane, open) = lanes.entry(event["tid"].as_i64()).or_default();
        if event["ph"] == "M" && event["name"] == "thread_name" {
            *lane = event["args"]["name"].as_str().unwrap().into();
        } else if event["ph"] == "X" {
            let [start, length] = ["ts", "dur"].map(|name| event[name].as_i64().unwrap());
            open.retain(|outer| outer.1 > start);
            assert!(open.iter().all(|outer| start + length <= outer.1), "{event} overlaps");
            open.push((event["name"].as_str().unwrap(), start + length));
            let names: Vec<_> = open.iter().map(|span| span.0).collect();
            spans.push((lane.clone(), names.join("/"), start / 1000, length / 1000));
        }
    }
    spans
}

fn three_compiles() -> Site {
    let site = Site::new();
    let rows: [(&[&str], _); 3] =
        [(&["a.c", "x.h"], 10), (&["a.c", "x.h", "y.h"], 20), (&["a.c"], 5)];
    site.put("dropstat.out/a.dropstat", compile("a.c", Some([0, 100]), &rows).finish());
    site.put("dropstat.out/b.dropstat", compile("b.c", Some([50, 150]), &[]).finish());
    // This one has more CPU time than it had time.
    let rows: [(&[&str], _); 2] = [(&["x.h"], 60), (&["z.h"], 20)];
    site.put("dropstat.out/c.dropstat", compile("c.c", Some([100, 140]), &rows).finish());
    site
}

#[test]
fn a_trace_has_a_lane_for_each_slot_and_a_flame_chart_in_each_compile() {
    let site = three_compiles();
    let mut killed = compile("killed.c", None, &[(&[], 7)]);
    killed.fact(fact::MISSING, b"out of memory");
    site.put("dropstat.out/d.partial", killed.finish());
    site.expect("export --format trace -o dropstat.out/t.json", 0, "1 compile is missing");
    let trace = site.read("dropstat.out/t.json");
    let expected = [
        ("slot 1", "a.c", 0, 100),
        ("slot 1", "a.c/parsing", 0, 35),
        ("slot 1", "a.c/parsing/x.h", 0, 30),
        ("slot 1", "a.c/parsing/x.h/y.h", 0, 20),
        ("end to end", "killed.c", 0, 7),
        ("end to end", "killed.c/parsing", 0, 7),
        ("slot 2", "b.c", 50, 100),
        ("slot 1", "c.c", 100, 40),
        ("slot 1", "c.c/parsing", 100, 40),
        ("slot 1", "c.c/parsing/x.h", 100, 30),
        ("slot 1", "c.c/parsing/z.h", 130, 10),
    ];
    assert_eq!(spans(&trace), expected.map(|it| (it.0.into(), it.1.into(), it.2, it.3)));
    assert!(trace.contains("not a time series") && trace.contains("killed.c (out of memory)"));
    let again = site.dropstat("export --format trace -o -").text();
    assert_eq!(again, trace, "the first trace must not be read as input");
}

#[test]
fn a_trace_keeps_its_longest_spans_and_says_what_it_folded() {
    let site = three_compiles();
    let names = || spans(&site.read("t")).into_iter().map(|span| span.1).collect::<Vec<_>>();
    let note = "4 spans of up to 35.0 ms folded";
    site.expect("export --format trace --max-spans 5 -o t", 0, note);
    assert!(site.read("t").contains(note));
    assert_eq!(names(), ["a.c", "b.c", "c.c", "c.c/parsing", "c.c/parsing/x.h"]);
    site.expect(
        "export --format trace --max-spans 2 -o t",
        0,
        "1 process of up to 40.0 ms left out",
    );
    assert_eq!(names(), ["a.c", "b.c"]);
    site.expect("export --format trace --unit b.c -o t", 0, "");
    assert_eq!(names(), ["b.c"]);
}

#[test]
fn stacks_follow_the_keys_and_the_filters() {
    let site = three_compiles();
    let folded = |options| site.dropstat(&format!("export --format folded -o - {options}")).text();
    assert_eq!(
        folded("--unit a.c"),
        "a.c;parsing 5000000\na.c;parsing;x.h 10000000\na.c;parsing;x.h;y.h 20000000\n"
    );
    assert_eq!(folded("--by phase --where header=x.h"), "parsing 90000000\n");
}

#[test]
fn speedscope_reads_traces_and_stacks() {
    let packages = common::source("target/npm/node_modules");
    if !packages.join("speedscope").exists() {
        return common::skip("speedscope is not installed; run scripts/npm/install");
    }
    if !["node", "chromium", "g++"].into_iter().all(common::have) {
        return;
    }
    let site = Site::new();
    site.build();
    let chains = AWKWARD.map(|name| [name]);
    let rows: Vec<_> = chains.iter().map(|chain| (&chain[..], 1)).collect();
    site.put("odd/a.dropstat", compile("# a.c", None, &rows).finish());
    let exports = [
        ("trace.json", "--format trace"),
        ("odd.txt", "odd --format folded"),
        ("cpu.txt", "--format folded"),
        ("size.txt", "--format folded --measure size"),
        ("count.txt", "--format folded --measure count"),
    ];
    let mut node = common::command("node");
    node.arg(common::source("tests/export/speedscope.mjs")).env("NODE_PATH", packages);
    for (name, options) in exports {
        site.dropstat(&format!("export {options} -o {name}")).succeed();
        node.arg(site.path(name));
    }
    let opened: Vec<Value> = serde_json::from_str(&node.text()).unwrap();
    let stacks = |file: usize| -> Vec<(Vec<String>, i64)> {
        assert_eq!(opened[file]["complaints"], json!([]));
        let lanes: Vec<Vec<_>> = serde_json::from_value(opened[file]["lanes"].clone()).unwrap();
        lanes.concat()
    };

    // It keeps every span, in its place.
    let written = spans(&site.read("trace.json"));
    let read: Vec<_> = stacks(0).into_iter().map(|stack| stack.0.join("/")).collect();
    for (_, names, ..) in &written {
        assert!(read.iter().any(|stack| stack.starts_with(names)), "{names} is lost");
    }
    assert!(read.iter().all(|stack| written.iter().any(|span| span.1 == *stack)));
    for name in ["a.cc/", "b.cc/", "as a.cc", "ld ", "/shared.h/"] {
        assert!(read.iter().any(|stack| stack.contains(name)), "no {name} in {read:?}");
    }

    let frames =
        [r"\x20padded\x20", "\"größe\"", r"a\x3bb", r"cr\x0d", r"level\x202", r"two\x0alines"];
    let odd =
        frames.map(|name| ([r"\x23 a.c", "parsing", name].map(String::from).into(), 1_000_000));
    assert_eq!(stacks(1), odd);
    for (file, measure, value) in
        [(2, "cpu", "nanoseconds"), (3, "size", "bytes"), (4, "count", "count")]
    {
        let total: i64 = stacks(file).iter().map(|stack| stack.1).sum();
        assert_eq!(total, site.total(&format!("--measure {measure}"), value), "{measure}");
    }
}

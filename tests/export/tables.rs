//! Parquet, as DuckDB reads it.

use dropstat::record::{Field, Key, KeyKind, Measure, fact};
use serde_json::{Value, json};

use crate::common::{self, Run};
use crate::{CPU, Site, compile};

fn have_duckdb() -> bool {
    let tried = common::command("python3").args(["-c", "import duckdb"]).output();
    let is_there = tried.is_ok_and(|output| output.status.success());
    if !is_there {
        common::skip("python3 has no duckdb; put what scripts/python/install prints on the PATH");
    }
    is_there
}

fn query(site: &Site, sql: &str) -> Value {
    let script = "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))";
    let json =
        common::command("python3").args(["-c", script, sql]).current_dir(site.path("")).text();
    serde_json::from_str(&json).unwrap()
}

#[test]
fn every_table_and_the_manuals_queries_equal_the_report() {
    if !have_duckdb() || !common::have("g++") {
        return;
    }
    let site = Site::new();
    site.build();
    let shared = site.total("--measure size", "repeated_bytes");
    assert!(shared > 0, "the build must have a symbol that counts once");
    site.put("c.c", "int twice(int n) { return 2 * n; }\n");
    site.dropstat("run -o other -- gcc -O2 -c c.c").succeed();

    let mut check = common::command("python3");
    check.arg(common::source("scripts/check_tables.py")).args(["duckdb", "dropstat.out", "other"]);
    let said = check
        .args(["--dropstat", env!("CARGO_BIN_EXE_dropstat")])
        .current_dir(site.path(""))
        .text();
    for table in ["count", "cpu", "memory", "remarks", "size", "stack", "time"] {
        assert!(said.contains(&format!("equal: {table} by")), "{said}");
    }
}

#[test]
fn a_new_measure_gets_a_typed_table_of_any_length() {
    const SPILLS: Measure = Measure {
        name: "spills",
        unit: "count",
        default_keys: "build",
        keys: &[
            Key::new("build", KeyKind::Text),
            Key::new("line", KeyKind::Number),
            Key::new("hot", KeyKind::Flag),
        ],
        ..CPU
    };
    if !have_duckdb() {
        return;
    }
    let site = Site::new();
    let mut writer = compile("a.c", Some([0, 1500]), &[(&["a.c", "x;\n.h"], 3), (&[], 4)]);
    let (spills, text) = (writer.measure(SPILLS), writer.text(b"caf\xe9"));
    for line in 0..70_000 {
        let line = (line > 0).then_some(line);
        writer.row(
            spills,
            &[Field::Text(text), Field::Number(line), Field::Flag(line == Some(7))],
            2,
        );
    }
    writer.fact(fact::ROOT, b"/work/lua");
    writer.fact("partitions", b"3");
    writer.absent("stack", "no reason");
    site.put("dropstat.out/a.dropstat", writer.finish());
    site.put("dropstat.out/b.partial", "");
    site.expect("export --format parquet -o out", 0, "1 compile is missing");

    let columns = "package, build, build_, sum(count), count(line), max(line) FILTER (hot)";
    assert_eq!(
        query(&site, &format!("SELECT {columns} FROM 'out/spills/*.parquet' GROUP BY ALL")),
        json!([["lua", "2023-11-14T22:13:20.000000000Z", r"caf\xe9", 140_000, 69_999, 7]])
    );
    assert_eq!(
        query(&site, "SELECT header, header_chain FROM 'out/cpu/*.parquet' ORDER BY nanoseconds"),
        json!([["x;\n.h", ["a.c", "x;\n.h"]], [null, []]])
    );
    let columns = "unit, is_missing, epoch(ended - started), partitions, absent";
    assert_eq!(
        query(&site, &format!("SELECT {columns} FROM 'out/compiles/*.parquet' ORDER BY 2")),
        json!([["a.c", false, 1.5, "3", ["stack: no reason"]], [null, true, null, null, []]])
    );
    let folded = site.dropstat("export --format folded --measure spills -o -").text();
    assert_eq!(folded, "a.c;caf\\xe9 140000\n");
}

#[test]
fn the_default_labels_are_the_source_tree_and_the_first_start() {
    if !have_duckdb() {
        return;
    }
    let site = Site::new();
    for (name, root, start) in [("a", "/lua", 7), ("b", "/lua", 5), ("made", "/build", 6)] {
        let mut writer = compile(name, Some([start, 9]), &[(&[], 1)]);
        writer.fact(fact::ROOT, root.as_bytes());
        site.put(&format!("r/{name}.dropstat"), writer.finish());
    }
    site.dropstat("export r --format parquet -o out").succeed();
    let sql = "SELECT package, epoch_ms(build::TIMESTAMP) = min(epoch_ms(started))
               FROM 'out/compiles/*.parquet' GROUP BY package, build";
    assert_eq!(query(&site, sql), json!([["lua", true]]));
}

#[test]
fn builds_share_a_folder_and_each_replaces_only_itself() {
    if !have_duckdb() {
        return;
    }
    let site = Site::new();
    site.put("one/a.dropstat", compile("a.c", Some([0, 9]), &[(&[], 1)]).finish());
    site.put("two/a.dropstat", compile("a.c", Some([5, 9]), &[(&[], 2)]).finish());
    site.put("counts/a.statistics", "47 fre \"Eliminated\" \"f\" 3\n");
    for options in [
        "one --package p",
        "two --package p",
        "two --package p",
        "one --package a-b --build c",
        "one --package a --build b-c",
        "counts --package ../up --build 1.10",
        "two --package ../up --build 1.10",
    ] {
        site.dropstat(&format!("export {options} --format parquet -o out")).succeed();
    }
    let sql = "SELECT package, sum(nanoseconds) // 1000000 FROM 'out/cpu/*.parquet' GROUP BY 1 ORDER BY 1";
    assert_eq!(query(&site, sql), json!([["../up", 2], ["a", 1], ["a-b", 1], ["p", 3]]));
    assert!(common::entries(&site.path("out/count")).is_empty());
}

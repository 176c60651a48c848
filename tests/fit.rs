//! `dropstat fit`, from files to output. The mathematics has its own suite, beside it.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Run, dropstat, scratch, source};
use dropstat::record::{Effort, Origin, Timing, Writer};
use serde_json::{Value, json};

const SIZES: [i64; 10] = [8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096];

/// Writes a procedure's two files, and returns the path of its data.
fn procedure(root: &Path, name: &str, arguments: &str, data: &str) -> PathBuf {
    for (folder, text) in [("ComplexityArgs", arguments), ("ComplexityData", data)] {
        fs::create_dir_all(root.join(folder)).unwrap();
        fs::write(root.join(folder).join(name), text).unwrap();
    }
    root.join("ComplexityData").join(name)
}

fn reverse(root: &Path, name: &str) -> PathBuf {
    let data = SIZES.map(|n| format!("{} {} 0 {n}\n", n * (n + 1), 1000 + n)).concat();
    procedure(root, name, "Order unprofiled_input\nList profiled_input\nReversed output\n", &data)
}

fn fit(path: &Path, options: &[&str]) -> Vec<Value> {
    let json = dropstat().arg("fit").arg(path).args(["--format", "json"]).args(options).text();
    serde_json::from_str(&json).unwrap()
}

fn fields(rows: &[Value], names: &[&str]) -> Value {
    rows.iter().map(|row| names.iter().map(|&name| row[name].clone()).collect::<Value>()).collect()
}

/// The exit status and standard error.
fn outcome(path: &Path, options: &[&str]) -> (i32, String) {
    let output = dropstat().arg("fit").arg(path).args(options).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_says(path: &Path, options: &[&str], status: i32, message: &str) {
    let (actual, errors) = outcome(path, options);
    assert!(actual == status && errors.contains(message), "{actual}: {errors}");
}

#[test]
fn mercury_files_are_found_from_any_level() {
    let root = scratch();
    let file = reverse(root.path(), "list.reverse:3-0");
    let expected = json!([
        ["list.reverse/3-0", "words", "n^2", 2.0, 10, "List", "n^2 + n"],
        ["list.reverse/3-0", "cells", "n", 1.0, 10, "List", "n + 1000"],
        ["list.reverse/3-0", "ticks", "1", 0.0, 10, null, "0"],
    ]);
    let names = ["subject", "metric", "class", "exponent", "samples", "drivers", "curve"];
    let folder = file.parent().unwrap();
    for path in [root.path(), folder, &file] {
        assert_eq!(fields(&fit(path, &[]), &names), expected);
    }
    for path in [".", "list.reverse:3-0", "../ComplexityData/"] {
        let table = dropstat().args(["fit", path]).current_dir(folder).text();
        assert!(table.contains("List") && !table.contains("ticks"), "{table}");
    }
}

#[test]
fn a_recording_fits_like_mercurys_own_files() {
    let (files, recording) = (scratch(), scratch());
    reverse(files.path(), "r:3-0");
    // Two processes, with half of the calls each.
    for half in SIZES.chunks(5) {
        let mut writer = Writer::new(Origin { host: b"mercury", program: b"p", route: b"link" });
        writer.function(b"r/3-0");
        writer.sample_columns(&[b"words", b"cells", b"ticks"], &[b"List"]);
        half.iter().for_each(|&n| writer.sample(&[n * (n + 1), 1000 + n, 0], &[n]));
        fs::write(recording.path().join(format!("{}.dropstat", half[0])), writer.finish()).unwrap();
    }
    assert_eq!(fit(recording.path(), &[]), fit(files.path(), &[]));
}

#[test]
fn several_inputs_are_told_apart() {
    let root = scratch();
    let pairs = SIZES.iter().flat_map(|a| SIZES.map(|b| (a, b)));
    let data: String =
        pairs.map(|(a, b)| format!("{} {} {} {a} {b}\n", 4 * a * b, b * b, a + 3 * b)).collect();
    let file = procedure(root.path(), "p:3-0", "Xs profiled_input\n_ profiled_input\n", &data);
    assert_eq!(
        fields(&fit(&file, &[]), &["metric", "class", "size", "drivers"]),
        json!([
            ["cells", "n^2", "input2", "input2"],
            ["words", "n", "Xs * input2", "Xs * input2"],
            ["ticks", "n", "Xs + 3 input2", "Xs + input2"],
        ])
    );
    fs::remove_dir_all(root.path().join("ComplexityArgs")).unwrap();
    assert_eq!(fit(&file, &["--metric", "words"])[0]["drivers"], "input1 * input2");
}

#[test]
fn faults_in_mercurys_files_are_named() {
    let root = scratch();
    let write = |arguments, data| procedure(root.path(), "p:1-0", arguments, data);
    let one = "X profiled_input\n";
    assert_says(&write(one, "1 1 0 5\n1 1 0\n"), &[], 2, "p:1-0: line 2: expected 4 numbers");
    assert_says(&write(one, "1 1 0 5.5\n"), &[], 2, "line 1: expected whole numbers");
    assert_says(&write("X\n", "1 1 0 5\n"), &[], 2, "ComplexityArgs: line 1");
    assert_says(&write(one, ""), &[], 2, "no samples");
    assert_says(&write(one, "-7 -1 0 5\n1 1 0 5\n"), &[], 0, "left out 1 call with a negative");
    assert_eq!(fit(&write("X output\n", "1 1 0\n"), &[])[0]["reason"], "no size");
}

#[test]
fn the_gate_trips_passes_or_says_that_it_cannot_tell() {
    let root = scratch();
    let file = reverse(root.path(), "r:3-0");
    assert_says(&file, &["--max-exponent", "1.5"], 1, "r/3-0: words grows with exponent 2.00");
    assert_says(&file, &["--max-exponent", "2"], 0, "0 of 3 fits above");
    assert_says(&file, &["--max-exponent", "1", "--metric", "cells"], 0, "0 of 1 fit above");
    assert_says(&file, &["--max-exponent", "nan"], 2, "expected a number");
    let misspelt = ["--max-exponent", "1", "--metric", "cells", "--metric", "wrods"];
    assert_says(&file, &misspelt, 2, "did you mean 'words'");

    let few = procedure(root.path(), "few:1-0", "X profiled_input\n", "1 1 0 1\n900 900 0 30\n");
    assert_eq!(
        fields(&fit(&few, &[])[..1], &["class", "exponent"]),
        json!([["inconclusive", null]])
    );
    assert_says(&few, &["--max-exponent", "1"], 2, "too few sizes");
    assert_says(root.path(), &["--max-exponent", "2"], 0, "3 left out for lack of sizes");
}

/// A build of 300 functions. `pre` is quadratic, `dce` linear save on one function, and `tiny`
/// quadratic but never slow. `lower` runs before there is a flow graph.
fn timed_build(folder: &Path, is_timed: bool) {
    let mut rng = fastrand::Rng::with_seed(1);
    for unit in 0..3 {
        let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1", route: b"patch" });
        writer.unit(format!("{unit}.c").as_bytes());
        let [lower, pre, dce, tiny] = ["lower", "pre", "dce", "tiny"]
            .map(|name| writer.pass(name.as_bytes(), name.as_bytes()));
        let inserted = writer.counter(pre, b"Insertions");
        for function in 0..100 {
            let is_culprit = (unit, function) == (1, 50);
            let name = if is_culprit { "_Z7culpriti".into() } else { format!("f{function}") };
            let blocks = if is_culprit { 100 } else { (3.0 * 300_f64.powf(rng.f64())) as u32 };
            let n = f64::from(2 * blocks);
            writer.function(name.as_bytes());
            writer.count(inserted, None, (n * n) as i64);
            let runs = [
                (lower, 0, 2e4 * n),
                (pre, blocks, 1e4 + 500.0 * n * n),
                (dce, blocks, 1e4 * n * if is_culprit { 500.0 } else { 1.0 }),
                (tiny, blocks, 100.0 + 0.1 * n * n),
            ];
            for (pass, blocks, time) in runs.into_iter().filter(|_| is_timed) {
                let nanoseconds = (time * (0.8 + 0.4 * rng.f64())) as u64;
                writer.timing(pass, Timing { nanoseconds, blocks, edges: blocks });
            }
        }
        fs::write(folder.join(format!("{unit}.dropstat")), writer.finish()).unwrap();
    }
}

#[test]
fn passes_are_ranked_and_the_function_above_the_curve_is_named() {
    let build = scratch();
    timed_build(build.path(), true);
    let rows = fit(build.path(), &[]);
    assert_eq!(
        fields(&rows, &["subject", "metric", "class", "samples", "finding"]),
        json!([
            ["pre", "time", "n^2", 300, true],
            ["dce", "time", "n", 300, true],
            ["lower", "time", "n", 300, false],
            ["pre", "Insertions", "n^2", 300, true],
            ["tiny", "time", "n^2", 300, false],
        ])
    );
    assert_eq!(rows[1]["worst_function"], "culprit(int)");
    let text = dropstat().arg("fit").arg(build.path()).env_remove("COLUMNS").text();
    assert!(text.contains("1. pre takes") && text.contains("2. dce takes"), "{text}");
    assert!(text.contains("One function carries the evidence: culprit(int) in 1.c"), "{text}");
    assert!(!text.contains("tiny") && !text.contains("lower"), "{text}");
    let table = dropstat().arg("fit").arg(build.path()).args(["--top", "0"]).text();
    assert!(table.contains("tiny") && table.contains("Insertions"), "{table}");
    assert_eq!(fit(build.path(), &["--unit", "2.c", "--top", "1"])[0]["samples"], 100);
}

/// One unit of straight-line functions, on which `dse` is quadratic in time and in bytes.
fn straight_lines(folder: &Path, sizes: impl IntoIterator<Item = u32>) {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1", route: b"patch" });
    writer.unit(b"a.c");
    let [dse, expand, ira] = ["dse", "expand", "ira"].map(|it| writer.pass(it.as_bytes(), b""));
    for (number, size) in sizes.into_iter().enumerate() {
        writer.function(format!("f{number}").as_bytes());
        let n = u64::from(size);
        for (pass, statements, cost) in [(dse, size, n * n), (expand, size, n), (ira, 7 * size, n)]
        {
            let timing = Timing { nanoseconds: 1000 * cost, blocks: 3, edges: 2 };
            writer.timing_with(pass, timing, Effort { statements, allocated_bytes: 8 * cost });
        }
    }
    fs::write(folder.join("a.dropstat"), writer.finish()).unwrap();
}

#[test]
fn statements_are_the_size_and_bytes_are_a_metric() {
    let build = scratch();
    straight_lines(build.path(), (0..8).map(|doublings| 20 << doublings));
    let rows = fit(build.path(), &[]);
    assert_eq!(
        fields(&rows[..2], &["subject", "metric", "class", "curve", "size"]),
        json!([
            ["dse", "time", "n^2", "1000 n^2", "statements"],
            ["dse", "bytes", "n^2", "8 n^2", "statements"],
        ])
    );
    // The middle of the seven smaller functions has 160 statements, and 8 * 160 bytes for each.
    let excess: u64 = [320, 640, 1280, 2560].map(|n| 8 * n * n - 8 * 160 * n).iter().sum();
    assert_eq!(rows[1]["excess"], excess);
    assert!(rows.iter().all(|row| row["max_size"] == 2560), "{rows:?}");
}

#[test]
fn a_huge_function_that_is_compiled_twice_is_still_one_function() {
    let build = scratch();
    for copy in ["static.dropstat", "shared.dropstat"] {
        fs::copy(recording("one-huge-function-1"), build.path().join(copy)).unwrap();
    }
    assert_eq!(fit(build.path(), &[])[0]["reason"], "one function");
    assert_says(
        build.path(),
        &["--max-exponent", "2"],
        1,
        "dispatch in gen.c, which alone carries",
    );
}

#[test]
fn an_inliner_is_judged_by_the_function_that_it_makes() {
    let build = scratch();
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1", route: b"patch" });
    let [einline, ccp] = ["einline", "ccp"].map(|it| writer.pass(it.as_bytes(), b""));
    for (before, after) in [(5, 5), (10, 10), (20, 20), (30, 9000), (40, 40), (80, 80)] {
        writer.function(format!("f{before}").as_bytes());
        for (pass, statements) in [(einline, before), (ccp, after)] {
            let timing = Timing { nanoseconds: 100_000 * u64::from(after), blocks: 3, edges: 2 };
            writer.timing_with(pass, timing, Effort { statements, allocated_bytes: 0 });
        }
    }
    fs::write(build.path().join("a.dropstat"), writer.finish()).unwrap();
    let rows = fit(build.path(), &["--pass", "einline"]);
    assert_eq!(fields(&rows, &["class", "excess", "max_size"]), json!([["n", 0, 9000]]));
}

#[test]
fn a_pass_with_too_few_sizes_is_named() {
    let build = scratch();
    straight_lines(build.path(), [5000]);
    let text = dropstat().arg("fit").arg(build.path()).text();
    assert!(text.contains("dse has too few sizes") && text.contains("f0 in a.c"), "{text}");
    assert_says(build.path(), &["--max-exponent", "1"], 2, "too few sizes");
}

fn recording(name: &str) -> PathBuf {
    source(&format!("tests/fixtures/fit/{name}.dropstat"))
}

/// In both, `cprop` takes over 20 s on one function and under 1 ms on each of the other 40.
#[test]
fn one_huge_function_is_named_gets_no_interval_and_trips_the_gate() {
    for path in ["one-huge-function-1", "one-huge-function-2"].map(recording) {
        let first = &fit(&path, &[])[..1];
        assert_eq!(
            fields(first, &["subject", "reason", "exponent_low", "scatter", "worst_function"]),
            json!([["cprop", "one function", null, null, "dispatch"]])
        );
        assert_eq!(first[0]["cost_at_max"], first[0]["worst_cost"]);
        assert_says(&path, &["--max-exponent", "2"], 1, "failed: cprop: time");
        assert_says(&path, &["--max-exponent", "3.7"], 0, "One function carries the evidence");
    }
}

/// Recorded from `examples/scaling/generate` with GCC 12, on a busy machine.
#[test]
fn real_recordings_blame_the_right_pass_with_figures_that_agree() {
    for (shape, pass) in [
        ("if-chain", Some("cprop")),
        ("nested-loops", Some("cunroll")),
        ("live-values", Some("ira")),
        ("arithmetic", None),
    ] {
        let rows = fit(&recording(shape), &[]);
        let leader = rows.iter().find(|row| row["finding"] == true && row["metric"] == "time");
        assert_eq!(leader.and_then(|row| row["subject"].as_str()), pass, "{shape}");
        for row in rows.iter().filter(|row| row["curve"].is_string()) {
            let number = |field: &str| row[field].as_f64().unwrap();
            let power = row["curve"].as_str().unwrap().split_once('n').map_or("^0", |it| it.1);
            let power = power.strip_prefix('^').map_or(1.0, |power| power.parse().unwrap());
            assert!((power - number("exponent")).abs() < 0.051, "{row}");
            if row["worst_size"] == row["max_size"] && row["metric"] == "time" {
                assert!((number("cost_at_max") / number("worst_cost")).ln().abs() < 0.7, "{row}");
            }
        }
    }
}

#[test]
fn the_page_has_an_index_a_legend_the_warnings_and_the_filters() {
    let (build, out) = (scratch(), scratch());
    timed_build(build.path(), true);
    fs::write(build.path().join("gcc-1.partial"), "").unwrap();
    fs::write(build.path().join("torn.dropstat"), "dropstat\x02\0\0\0\x09").unwrap();
    let page = out.path().join("fit.html");
    assert_says(build.path(), &["--pass", "dce", "--html", page.to_str().unwrap()], 2, "torn");
    let page = fs::read_to_string(page).unwrap();
    for part in [
        "1 compile is missing",
        "1 file could not be read",
        "Filtered by --pass",
        r##"<a href="#c0">dce</a>"##,
        r#"id="c0""#,
        "95% confidence interval",
        "<li>culprit(int) in 1.c",
    ] {
        assert!(page.contains(part), "{part}: {page}");
    }
}

#[test]
fn the_gate_ignores_passes_that_take_no_time() {
    let build = scratch();
    timed_build(build.path(), true);
    let (status, errors) = outcome(build.path(), &["--max-exponent", "1.5"]);
    assert_eq!((status, errors.matches("failed: pre:").count()), (1, 2), "{errors}");
    assert_eq!(errors.matches("failed").count(), 2, "{errors}");
    assert!(errors.contains("not surely above exponent 1.5, but dce takes"), "{errors}");
    let steep = ["--max-exponent", "0.5", "--pass", "dce"];
    assert_says(build.path(), &steep, 1, "peaks on culprit(int) in 1.c");
    assert_says(
        build.path(),
        &["--max-exponent", "1.5", "--pass", "tiny"],
        0,
        "too small to matter",
    );
}

#[test]
fn an_untimed_build_is_told_how_to_get_times() {
    let build = scratch();
    timed_build(build.path(), false);
    assert_says(build.path(), &[], 2, "dropstat run --time");
}

#[test]
fn the_page_plots_each_metric_and_keeps_names_as_text() {
    let root = scratch();
    let file = reverse(root.path(), "m.<img src=x>&:3-0");
    let page = root.path().join("fit.html");
    dropstat().arg("fit").arg(file).arg("--html").arg(&page).succeed();
    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("m.&lt;img src=x&gt;&amp;/3-0") && !page.contains("<img"), "{page}");
    assert_eq!((page.matches("<polyline").count(), page.matches("h0").count()), (2, 20));
}

#[test]
fn lines_that_end_in_cr_alone_are_refused() {
    let root = scratch();
    let data = procedure(root.path(), "p", "Xs profiled_input\rYs output\r", "1 1 0 1\n");
    assert_says(&data, &[], 2, "line 1: lines must end in LF or CRLF");

    // Without the arguments, nothing else shows that this is not one call with five inputs.
    fs::remove_dir_all(root.path().join("ComplexityArgs")).unwrap();
    fs::write(&data, "1 1 0 1\r2 2 0 2\r").unwrap();
    assert_says(&data, &[], 2, "line 1: lines must end in LF or CRLF");
}

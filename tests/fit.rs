//! `dropstat fit`, from files to output. The mathematics has its own suite, beside it.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Run, dropstat, scratch};
use dropstat::record::{Origin, Timing, Writer};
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
    let mut ranking = fields(&rows, &["subject", "metric", "class", "samples", "worst_function"]);
    ranking.as_array_mut().unwrap()[2..4].sort_by_key(Value::to_string);
    assert_eq!(
        ranking,
        json!([
            ["pre", "Insertions", "n^2", 300, null],
            ["pre", "time", "n^2", 300, null],
            ["dce", "time", "n", 300, "culprit(int)"],
            ["lower", "time", "n", 300, null],
            ["tiny", "time", "n^2", 300, null],
        ])
    );
    let table = dropstat().arg("fit").arg(build.path()).env_remove("COLUMNS").text();
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    let last: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(last[..5], ["culprit(int)", "1.c", "dce", "time", "200"]);
    assert_eq!(fit(build.path(), &["--unit", "2.c", "--top", "1"])[0]["samples"], 100);
}

#[test]
fn the_gate_ignores_passes_that_take_no_time() {
    let build = scratch();
    timed_build(build.path(), true);
    let (status, errors) = outcome(build.path(), &["--max-exponent", "1.5"]);
    assert_eq!((status, errors.matches("failed: pre:").count()), (1, 2), "{errors}");
    assert_eq!(errors.matches("failed").count(), 2, "{errors}");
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

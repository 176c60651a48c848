//! `dropstat report --measure cpu` on 1 GB of clang's `-ftime-trace` files.
//!
//! clang compiles a few programs that use the standard library, and their traces are copied. The
//! baseline is what a script would do: load each file whole, with `serde_json`, and add up the
//! durations by name. It works out no self times or chains. Each figure is the least CPU time.

#[path = "../tests/common/mod.rs"]
mod common;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use common::Run;
use serde_json::Value;

const BYTES: u64 = 1_000_000_000;
const ROUNDS: usize = 2;
/// Set to a folder, it makes this program the baseline.
const BASELINE: &str = "TRACES_BASELINE";

const PROGRAMS: [(&str, &str); 3] = [
    ("regex", "bool f(std::string a) { return std::regex_match(a, std::regex(a)); }"),
    ("future", "int f(int a) { return std::async([=] { return a; }).get(); }"),
    ("map", "int f(std::map<int, std::map<int, int>> a) { return a[1][2]; }"),
];

fn main() {
    if let Some(folder) = env::var_os(BASELINE) {
        return println!("{}", baseline(folder.as_ref()));
    }
    let scratch = common::scratch();
    let [once, tenth, all] = ["once", "tenth", "all"].map(|name| scratch.path().join(name));
    let bytes_once = compile(&once);
    let copies = BYTES.div_ceil(10 * bytes_once);
    multiply(&once, &tenth, copies);
    multiply(&once, &all, 10 * copies);
    println!(
        "{} MB in {} files",
        10 * copies * bytes_once / 1_000_000,
        common::entries(&all).len()
    );

    let mut peer = common::command(env::current_exe().unwrap());
    let (peer_seconds, _, whole) = best(peer.env(BASELINE, &all), 1);
    println!("baseline: {peer_seconds:.2} s");
    for key in ["phase", "header", "template", "function"] {
        let report = |folder: &Path| {
            let mut report = common::dropstat();
            report.arg("report").arg(folder).args([
                "--measure",
                "cpu",
                "--format",
                "json",
                "--by",
                key,
            ]);
            best(&report, ROUNDS)
        };
        let ((seconds, mebibytes, rows), (small_seconds, small_mebibytes, _)) =
            (report(&all), report(&tenth));
        let times = rows.as_array().unwrap().iter().map(|row| row["nanoseconds"].as_u64().unwrap());
        assert_eq!(times.sum::<u64>(), whole);
        println!(
            "by {key}: {seconds:.2} s, {:.1}x the baseline's speed, {mebibytes:.1} MiB; \
             a tenth takes {small_seconds:.2} s and {small_mebibytes:.1} MiB",
            peer_seconds / seconds
        );
    }
}

/// Returns the nanoseconds of all the compiles.
fn baseline(folder: &Path) -> u64 {
    let mut sums: HashMap<String, u64> = HashMap::new();
    for file in common::entries(folder) {
        let trace: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        for event in trace["traceEvents"].as_array().unwrap() {
            let name = event["name"].as_str().unwrap();
            *sums.entry(name.into()).or_default() += event["dur"].as_u64().unwrap_or(0);
        }
    }
    1000 * sums["ExecuteCompiler"]
}

/// Returns the size of the traces.
fn compile(folder: &Path) -> u64 {
    fs::create_dir(folder).unwrap();
    let compile = |(header, code): (&str, &str)| {
        let source = folder.join(header).with_extension("cc");
        fs::write(&source, format!("#include <{header}>\n{code}\n")).unwrap();
        let mut clang = common::command("clang++");
        clang.current_dir(folder).args(["-O2", "-c", "-ftime-trace"]).arg(&source).succeed();
        fs::metadata(source.with_extension("json")).unwrap().len()
    };
    PROGRAMS.into_iter().map(compile).sum()
}

fn multiply(from: &Path, to: &Path, copies: u64) {
    fs::create_dir(to).unwrap();
    for (header, _) in PROGRAMS {
        for copy in 0..copies {
            fs::copy(from.join(format!("{header}.json")), to.join(format!("{header}{copy}.json")))
                .unwrap();
        }
    }
}

/// The CPU seconds and peak mebibytes of the command's quickest run, and the JSON that it printed.
fn best(command: &Command, runs: usize) -> (f64, f64, Value) {
    let run = |_| {
        let mut timed = common::command("time");
        timed.args(["-f", "%U %S %M"]).arg(command.get_program()).args(command.get_args());
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = timed.succeed();
        let messages = String::from_utf8(output.stderr).unwrap();
        let figures: Vec<f64> =
            messages.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
        (
            figures[0] + figures[1],
            figures[2] / 1024.0,
            serde_json::from_slice(&output.stdout).unwrap(),
        )
    };
    (0..runs).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

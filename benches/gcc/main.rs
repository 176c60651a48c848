//! What the library costs a real compiler, beside that compiler's own code.
//!
//! `cargo bench --bench gcc -- [calls] [instructions] [time]` runs the parts named, or all.
//! `DROPSTAT_BENCH_GCC` chooses the compiler.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::collections::HashMap;
use std::env;
use std::path::Path;
use std::process::Command;

use common::{Run, command, dropstat, entries, lua_sources, scratch, shared_library, source};

fn main() {
    let chosen: Vec<_> =
        env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("{}", gcc(None).arg("--version").text().lines().next().unwrap());
    for (name, part) in [("calls", calls as fn()), ("instructions", instructions), ("time", time)] {
        if chosen.is_empty() || chosen.iter().any(|part| part == name) {
            part();
        }
    }
}

/// The compiler, recording into `folder` if there is one.
fn gcc(folder: Option<&Path>) -> Command {
    let mut gcc = command(env::var_os("DROPSTAT_BENCH_GCC").unwrap_or("gcc".into()));
    if let Some(folder) = folder {
        gcc.env("LD_PRELOAD", shared_library()).env("DROPSTAT_DIR", folder);
    }
    gcc.args(["-O2", "-S", "-o", "/dev/null"]);
    gcc
}

fn verdict(target: Option<f64>, words: &str, is_met: impl Fn(f64) -> bool) -> String {
    let verdict = |target| {
        format!("  (target {target} or {words}: {})", if is_met(target) { "met" } else { "MISSED" })
    };
    target.map(verdict).unwrap_or_default()
}

/// Each function's cost per call, against GCC's own with its cheapest dump on.
fn calls() {
    let folder = scratch();
    let (plugin, recording) = (folder.path().join("events.so"), folder.path().join("recording"));
    command("g++")
        .args(["-shared", "-fPIC", "-fno-plt", "-O2", "-Wall", "-Werror", "-o"])
        .args([&plugin, &source("benches/gcc/events.cc")])
        .succeed();
    let mut best = [(); 2].map(|()| HashMap::<String, f64>::new());
    for round in 0..14 {
        let is_ours = round % 2 == 1;
        let mut compiler = gcc(is_ours.then_some(&recording));
        compiler
            .arg(format!("-fplugin={}", plugin.display()))
            .arg(source("src/cli/doctor/probe.c"));
        for line in
            compiler.args((!is_ours).then_some("-fdump-statistics-stats=/dev/null")).text().lines()
        {
            let (name, time) = line.split_once(' ').unwrap();
            let best = best[usize::from(is_ours)].entry(name.into()).or_insert(f64::INFINITY);
            *best = best.min(time.parse().unwrap());
        }
    }
    assert_eq!(entries(&recording).len(), 7, "each of our rounds records");
    for (name, what, target) in [
        ("counter", "counter event", Some(5.0)),
        ("histogram", "histogram event", Some(3.0)),
        ("idle", "statistics_fini_pass, 40 idle counters", Some(10.0)),
        ("short", "a pass with four events", None),
        ("buffer", "counter event, id in a reused buffer", None),
    ] {
        let (peer, ours) = (best[0][name], best[1][name]);
        let verdict = verdict(target, "more", |target| peer / ours >= target);
        println!(
            "{what:<46} {ours:7.2} ns, GCC {peer:7.2} ns: {:6.2}x as fast{verdict}",
            peer / ours
        );
    }
}

/// Instructions of the compiler proper, from its first to its last, under callgrind.
fn instructions() {
    for file in [lua_sources().join("lparser.c"), source("c-tests/gcc/program.cc")] {
        let count = |records: bool, options: &[&str], timed: &str| -> f64 {
            let folder = scratch();
            let mut compiler = gcc(None);
            // Only the compiler gets the library, not valgrind's own programs.
            let preload = format!(
                "LD_PRELOAD={},DROPSTAT_DIR={},",
                shared_library().display(),
                folder.path().display()
            );
            let wrapper = format!(
                "env,{}valgrind,--tool=callgrind,--callgrind-out-file=/dev/null",
                if records { &preload } else { "" }
            );
            let output = compiler
                .args(["-wrapper", &wrapper])
                .args(options)
                .arg(&file)
                .env("DROPSTAT_TIME", timed)
                .succeed();
            assert_eq!(entries(folder.path()).len(), usize::from(records));
            let log = String::from_utf8(output.stderr).unwrap();
            log.split_once("Collected : ").unwrap().1.lines().next().unwrap().parse().unwrap()
        };
        let plain = count(false, &[], "0");
        println!("{}: {:.1} M instructions", file.file_name().unwrap().display(), plain / 1e6);
        for (what, instructions, target) in [
            ("recording", count(true, &[], "0"), Some(1.002)),
            (
                "GCC's own -fdump-statistics",
                count(false, &["-fdump-statistics=/dev/null"], "0"),
                None,
            ),
            // Under callgrind every interval is long, so each one pays for the second clock.
            ("recording with times", count(true, &[], "1"), Some(1.02)),
        ] {
            let ratio = instructions / plain;
            println!(
                "  {what:<44} {ratio:.4}x{}",
                verdict(target, "less", |target| ratio <= target)
            );
        }
    }
}

/// What timing costs in CPU time, and how its totals compare with `-ftime-report`.
fn time() {
    let file = lua_sources().join("lvm.c");
    let cpu_seconds = |timed: bool| -> f64 {
        let folder = scratch();
        let mut compiler = gcc(timed.then_some(folder.path()));
        let log = compiler.arg("-time").arg(&file).env("DROPSTAT_TIME", "1").succeed().stderr;
        String::from_utf8(log)
            .unwrap()
            .split_whitespace()
            .filter_map(|word| word.parse::<f64>().ok())
            .sum()
    };
    let rounds: Vec<_> = (0..15).map(|_| [cpu_seconds(false), cpu_seconds(true)]).collect();
    let [plain, timed] =
        [0, 1].map(|side| rounds.iter().map(|round| round[side]).fold(f64::INFINITY, f64::min));
    let verdict = verdict(Some(1.02), "less", |target| timed / plain <= target);
    println!(
        "lvm.c with times: {timed:.2} s of CPU, plain {plain:.2} s: {:.3}x{verdict}",
        timed / plain
    );

    // -ftime-report ticks in hundredths of a second, so it takes many compiles to say much.
    let folder = scratch();
    let mut compiler = gcc(Some(folder.path()));
    compiler.arg("-ftime-report").arg(&file).env("DROPSTAT_TIME", "1");
    let reports: String =
        (0..20).map(|_| String::from_utf8(compiler.succeed().stderr).unwrap()).collect();
    let rows = dropstat()
        .arg("report")
        .arg(folder.path())
        .args(["--time", "--by", "pass", "--format", "json"])
        .text();
    let rows: Vec<serde_json::Value> = serde_json::from_str(&rows).unwrap();
    // GCC charges shared work, such as dataflow, to timers of its own. These passes have little.
    for (pass, timers) in [
        ("combine", &["combiner"][..]),
        ("sched2", &["scheduling 2"]),
        ("fre", &["tree FRE"]),
        ("pre", &["tree PRE"]),
        ("dom", &["dominator optimization"]),
        ("ira", &["integrated RA"]),
        ("reload", &["LRA ", "reload  "]),
    ] {
        let lines = reports
            .lines()
            .filter(|line| timers.iter().any(|timer| line.trim_start().starts_with(timer)));
        // The user and system columns come first, each followed by a percentage.
        let seconds = |line: &str| -> f64 {
            let columns = line.split_once(':').unwrap().1.split(')').take(2);
            columns
                .map(|column| column.split('(').next().unwrap().trim().parse::<f64>().unwrap())
                .sum()
        };
        let theirs: f64 = lines.map(seconds).sum();
        let ours =
            rows.iter().find(|row| row["pass"] == pass).unwrap()["nanoseconds"].as_f64().unwrap()
                / 1e9;
        println!("  {pass:<10} {ours:6.2} s, -ftime-report {theirs:6.2} s: {:.2}x", ours / theirs);
    }
}

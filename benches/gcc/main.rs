//! What the library costs a real compiler, beside that compiler's own code.
//!
//! `cargo bench --bench gcc -- [calls] [instructions] [cpu] [agreement]` runs the parts named, or all.
//! `DROPSTAT_BENCH_GCC` chooses the compiler.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use common::{
    Run, command, dropstat, entries, lua_files, lua_sources, scratch, shared_library, source,
};

fn main() {
    let chosen: Vec<_> =
        env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("{}", gcc(None).arg("--version").text().lines().next().unwrap());
    for (name, part) in [
        ("calls", calls as fn()),
        ("instructions", instructions),
        ("cpu", cpu),
        ("agreement", agreement),
    ] {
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
    for (name, what) in [
        ("counter", "counter event"),
        ("histogram", "histogram event"),
        ("idle", "statistics_fini_pass, 40 idle counters"),
        ("short", "a pass with four events"),
        ("buffer", "counter event, id in a reused buffer"),
    ] {
        let (peer, ours) = (best[0][name], best[1][name]);
        println!("{what:<46} {ours:7.2} ns, GCC {peer:7.2} ns: {:6.2}x as fast", peer / ours);
    }
}

/// Instructions of the compiler proper, from its first to its last, under callgrind.
fn instructions() {
    let empty = tempfile::Builder::new().prefix("empty").suffix(".c").tempfile().unwrap();
    let [small, usual] = ["lzio.c", "lparser.c"].map(|name| lua_sources().join(name));
    for file in [empty.path().into(), small, usual, source("c-tests/gcc/program.cc")] {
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
        for (what, instructions) in [
            ("recording", count(true, &[], "0")),
            ("GCC's own -fdump-statistics", count(false, &["-fdump-statistics=/dev/null"], "0")),
            // Under callgrind every interval is long, so each one pays for the second clock.
            ("recording with times", count(true, &[], "1")),
        ] {
            let ratio = instructions / plain;
            println!("  {what:<44} {ratio:.4}x");
        }
    }
}

/// CPU time, the kernel's included, for all of Lua.
///
/// A machine's speed drifts by far more than 2%. So the compiles of a file run at once on one CPU,
/// where each drift falls on all of them. The second plain compile shows what noise is left.
fn cpu() {
    let folder = scratch();
    let sides = [
        ("plain", false, "0"),
        ("plain, again", false, "0"),
        ("recording", true, "0"),
        ("recording with times", true, "1"),
    ];
    let mut seconds = [0.0; 4];
    for file in lua_files().iter().cycle().take(2 * lua_files().len()) {
        thread::scope(|scope| {
            for (&(_, records, timed), seconds) in sides.iter().zip(&mut seconds) {
                let mut compiler = gcc(records.then_some(folder.path()));
                compiler.args(["-time=/dev/stdout", "-wrapper", "taskset,-c,0"]).arg(file);
                scope.spawn(move || {
                    let line = compiler.env("DROPSTAT_TIME", timed).text();
                    let user_and_system = line.split(' ').take(2);
                    *seconds += user_and_system.map(|it| it.parse::<f64>().unwrap()).sum::<f64>();
                });
            }
        });
    }
    assert_eq!(entries(folder.path()).len(), 4 * lua_files().len());
    println!("Lua, twice: {:.1} s of CPU", seconds[0]);
    for ((what, ..), ours) in sides.into_iter().zip(seconds).skip(1) {
        let ratio = ours / seconds[0];
        println!("  {what:<44} {ratio:.3}x");
    }
}

/// Our times for the largest passes against `-ftime-report`'s, in the same compiles of Lua.
fn agreement() {
    let folder = scratch();
    // -ftime-report ticks in hundredths of a second, so it takes many compiles to say much.
    let mut reports = String::new();
    for file in lua_files().iter().cycle().take(5 * lua_files().len()) {
        let mut compiler = gcc(Some(folder.path()));
        compiler.args(["-ftime-report", "-ftime-report-details"]).env("DROPSTAT_TIME", "1");
        reports += &String::from_utf8(compiler.arg(file).succeed().stderr).unwrap();
    }
    let timers = inclusive_seconds(&reports);
    let rows = dropstat()
        .arg("report")
        .arg(folder.path())
        .args(["--time", "--by", "pass", "--format", "json"])
        .text();
    let rows: Vec<serde_json::Value> = serde_json::from_str(&rows).unwrap();
    let seconds = |row: &serde_json::Value| row["nanoseconds"].as_f64().unwrap() / 1e9;
    let compare = |what: &str, ours: f64, timer: &str| {
        let theirs = timers[timer];
        println!("  {what:<10} {ours:6.2} s, {timer:<24} {theirs:6.2} s: {:.2}x", ours / theirs);
    };
    println!("Lua, five times, against -ftime-report:");
    for (pass, timer) in [
        ("fre", "tree FRE"),
        ("ira", "integrated RA"),
        ("combine", "combiner"),
        ("pre", "tree PRE"),
        ("sched2", "scheduling 2"),
        ("dom", "dominator optimization"),
    ] {
        compare(pass, seconds(rows.iter().find(|row| row["pass"] == pass).unwrap()), timer);
    }
    compare("all passes", rows.iter().map(seconds).sum(), "phase opt and generate");
}

/// Each timer's CPU time, with that of the timers that ran directly under it.
fn inclusive_seconds(reports: &str) -> HashMap<&str, f64> {
    let mut timers = HashMap::new();
    let mut parent = "";
    for (name, columns) in reports.lines().filter_map(|line| line.trim().split_once(" : ")) {
        if !name.starts_with("`-") {
            parent = name.trim();
        }
        // The user and system columns come first, each followed by a percentage.
        let user_and_system = columns.split(')').take(2);
        let seconds = |column: &str| column.split_once('(')?.0.trim().parse::<f64>().ok();
        *timers.entry(parent).or_default() += user_and_system.filter_map(seconds).sum::<f64>();
    }
    timers
}

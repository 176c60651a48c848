//! `dropstat report --by pass,counter` against gawk, on the statistics of a real project.
//!
//! GCC compiles Lua once, writing both its own dumps and a recording. Both are then copied until
//! the dumps hold 8 million rows. The commands take turns, and each figure is the best wall time,
//! from the page cache.

#[path = "../tests/common/mod.rs"]
mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use common::Run;

const ROWS: usize = 8_000_000;
const ROUNDS: usize = 6;
/// Of each of our commands in a round, so that they sample as long a time as gawk's one run.
const RUNS: usize = 3;

/// Leaves a histogram's buckets and a pass's instances apart
/// until the end, so that a row costs one split and one sum.
const GAWK_PROGRAM: &str = r#"
BEGIN { FS = "\"" }
{ sums[$1][$2] += $NF }
END {
    for (instance in sums) {
        pass = gensub(/^[0-9]+ | $/, "", "g", instance)
        for (id in sums[instance])
            totals[pass "," gensub(/ == -?[0-9]+$/, "", 1, id)] += sums[instance][id]
    }
    for (key in totals) printf "%s,%d\n", key, totals[key]
}"#;

fn main() {
    let scratch = common::scratch();
    let [dumps, recording] = ["dumps", "recording"].map(|name| scratch.path().join(name));
    compile_lua(&dumps, &recording);
    let rows_once = contents(&dumps).iter().filter(|&&byte| byte == b'\n').count();
    let tenth = ROWS.div_ceil(10 * rows_once);
    let [dumps_tenth, recording_tenth] = [&dumps, &recording].map(|from| multiply(from, tenth));
    let [all_dumps, all_recordings] = [&dumps, &recording].map(|from| multiply(from, 10 * tenth));
    let files = common::entries(&all_dumps);
    let cores = std::thread::available_parallelism().unwrap();
    println!("{} rows in {} files, {cores} cores", 10 * tenth * rows_once, files.len());

    let mut gawk = common::command("gawk");
    gawk.env("LC_ALL", "C").current_dir(&all_dumps).arg(GAWK_PROGRAM);
    gawk.args(files.iter().map(|file| file.file_name().unwrap()));
    assert_eq!(totals(&gawk.text()), totals(&report(&all_dumps, "csv").text()));

    let mut peer = Best::NONE;
    let mut cases = [
        ("dumps", "csv", [&all_dumps, &dumps_tenth]),
        ("dumps", "table", [&all_dumps, &dumps_tenth]),
        ("recordings", "csv", [&all_recordings, &recording_tenth]),
        ("recordings", "table", [&all_recordings, &recording_tenth]),
    ]
    .map(|case| (case, [Best::NONE; 2]));
    for _ in 0..ROUNDS {
        peer.run(&gawk);
        for ((_, format, paths), best) in &mut cases {
            for (path, best) in paths.iter().zip(best) {
                (0..RUNS).for_each(|_| best.run(&report(path, format)));
            }
        }
    }
    println!("gawk on dumps: {:.3} s, {:.1} MiB", peer.seconds, peer.mebibytes);
    for ((input, format, _), [ours, small]) in cases {
        println!(
            "{input} to {format}: {:.3} s, {:.1}x gawk's speed, {:.1} MiB, \
             {:.1}x the time of a tenth of the rows",
            ours.seconds,
            peer.seconds / ours.seconds,
            ours.mebibytes,
            ours.seconds / small.seconds
        );
    }
    let [dump_bytes, recorded_bytes] = [&dumps, &recording].map(|path| contents(path).len() as f64);
    println!("recordings are {:.3} of the size of the dumps", recorded_bytes / dump_bytes);
}

fn compile_lua(dumps: &Path, recording: &Path) {
    fs::create_dir(dumps).unwrap();
    let mut gcc = common::command("gcc");
    gcc.env("LD_PRELOAD", common::shared_library()).env("DROPSTAT_DIR", recording);
    gcc.current_dir(dumps)
        .args(["-O2", "-S", "-fdump-statistics"])
        .args(common::lua_files())
        .succeed();
    for file in common::entries(dumps) {
        if file.extension().is_some_and(|extension| extension == "s") {
            fs::remove_file(file).unwrap();
        }
    }
}

fn contents(folder: &Path) -> Vec<u8> {
    common::entries(folder).iter().flat_map(|file| fs::read(file).unwrap()).collect()
}

/// A new folder with so many copies of each file.
fn multiply(folder: &Path, copies: usize) -> PathBuf {
    let target = folder.with_extension(copies.to_string());
    fs::create_dir(&target).unwrap();
    for file in common::entries(folder) {
        for copy in 0..copies {
            let name = format!("{copy}-{}", file.file_name().unwrap().display());
            fs::copy(&file, target.join(name)).unwrap();
        }
    }
    target
}

fn report(path: &Path, format: &str) -> Command {
    let mut report = common::dropstat();
    report.arg("report").arg(path).args(["--by", "pass,counter", "--format", format]);
    report
}

fn totals(csv: &str) -> BTreeMap<String, u64> {
    let row = |line: &str| {
        let (names, count) = line.rsplit_once(',')?;
        Some((names.replace('"', ""), count.parse().ok()?))
    };
    csv.lines().filter_map(row).collect()
}

/// The least time of a command's runs, and the most memory.
struct Best {
    seconds: f64,
    mebibytes: f64,
}

impl Best {
    const NONE: Self = Self { seconds: f64::INFINITY, mebibytes: 0.0 };

    fn run(&mut self, command: &Command) {
        let mut timed = common::command("time");
        timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        timed.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
        let start = Instant::now();
        let output = timed.succeed();
        self.seconds = self.seconds.min(start.elapsed().as_secs_f64());
        let kibibytes: f64 =
            String::from_utf8(output.stderr).unwrap().lines().last().unwrap().parse().unwrap();
        self.mebibytes = self.mebibytes.max(kibibytes / 1024.0);
    }
}

//! What remarks cost a compile, beside GCC's own two ways to get them.
//!
//! `DROPSTAT_BENCH_GCC` chooses the compiler.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::path::Path;
use std::{env, fs};

use common::{Run, command, entries, lua_sources, scratch, shared_library, source};

const ROUNDS: usize = 3;

/// A name, the option that asks GCC, and whether the library is asked instead.
const WAYS: [(&str, Option<&str>, bool); 4] = [
    ("plain", None, false),
    ("dropstat", None, true),
    ("-fopt-info", Some("-fopt-info-optall-optimized-missed=remarks.txt"), false),
    ("-fsave-optimization-record", Some("-fsave-optimization-record"), false),
];

fn main() {
    for file in [source("benches/remarks/regex.cc"), lua_sources().join("lcode.c")] {
        let mut best = [(f64::INFINITY, 0); WAYS.len()];
        for _ in 0..ROUNDS {
            for (best, (_, option, records)) in best.iter_mut().zip(WAYS) {
                let (seconds, bytes) = compile(&file, option, records);
                *best = (best.0.min(seconds), bytes);
            }
        }
        println!("{} at -O2, best of {ROUNDS}", file.file_name().unwrap().display());
        for ((name, ..), (seconds, bytes)) in WAYS.into_iter().zip(best) {
            let ratio = seconds / best[0].0;
            println!("  {name:<28} {seconds:6.2} s {ratio:5.2}x {bytes:>10} bytes");
        }
    }
}

/// The CPU time of one compile, and the size of the remarks that it leaves.
fn compile(file: &Path, option: Option<&str>, records: bool) -> (f64, u64) {
    let folder = scratch();
    let mut compiler = command("bash");
    compiler.args(["-c", "TIMEFORMAT='%3U %3S'; time \"$@\"", "-", "env"]).env("LC_ALL", "C");
    if records {
        compiler.arg(format!("LD_PRELOAD={}", shared_library().display()));
        compiler.env("DROPSTAT_DIR", folder.path()).env("DROPSTAT_MEASURES", "remarks");
    }
    compiler.arg(env::var_os("DROPSTAT_BENCH_GCC").unwrap_or("gcc".into()));
    let output = compiler
        .args(["-O2", "-S", "-o", "out.s"])
        .args(option)
        .arg(file)
        .current_dir(&folder)
        .succeed();
    fs::remove_file(folder.path().join("out.s")).unwrap();
    let bytes = entries(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert_eq!(
        bytes > 10_000,
        records || option.is_some(),
        "only the plain compile leaves no remarks"
    );
    let times = String::from_utf8(output.stderr).unwrap();
    (times.split_whitespace().map(|seconds| seconds.parse::<f64>().unwrap()).sum(), bytes)
}

//! What a plain `dropstat run` costs a build, beside the two other ways to ask where time goes.
//!
//! A machine's speed drifts by far more than 2%. So the builds run at once on one CPU, where each
//! drift falls on all of them, and a second plain build shows what noise is left.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::path::{Path, PathBuf};
use std::{fs, thread};

use common::{Run, command, entries, have, lua_files, scratch, source};

fn main() {
    let templates = vec![source("benches/cpu/templates.cc"); 2];
    compare("Lua at -O2", &["-O2"], &lua_files());
    compare("Lua at -O0 -g", &["-g"], &lua_files());
    compare("Template-heavy C++ at -O0", &["-std=c++17", "-O0"], &templates);
}

fn compare(what: &str, options: &[&str], files: &[PathBuf]) {
    let recording = scratch();
    let run = [env!("CARGO_BIN_EXE_dropstat"), "run", "-o", recording.path().to_str().unwrap()];
    let run = |compiler| [&run[..], &["--", compiler]].concat();
    let [plain, again, ours, report] = at_once(
        [vec!["gcc"], vec!["gcc"], run("gcc"), vec!["gcc", "-ftime-report"]],
        options,
        files,
    );
    println!("{what}: {plain:.1} s of CPU");
    println!("  gcc, again           {:.3}x", again / plain);
    println!("  dropstat run -- gcc  {:.3}x", ours / plain);
    println!("  gcc -ftime-report    {:.3}x", report / plain);
    println!("  recorded             {} KB a unit", bytes(recording.path()) / 1000 / files.len());
    for clang in ["clang-14", "clang-19"].into_iter().filter(|clang| have(clang)) {
        let [plain, ours, trace] =
            at_once([vec![clang], run(clang), vec![clang, "-ftime-trace"]], options, files);
        println!("  {clang}: run {:.3}x, -ftime-trace {:.3}x", ours / plain, trace / plain);
    }
}

/// The seconds of CPU time that each command takes with all its children, the kernel's included.
fn at_once<const N: usize>(sides: [Vec<&str>; N], options: &[&str], files: &[PathBuf]) -> [f64; N] {
    let time = |side: Vec<&str>| {
        let folder = scratch();
        let mut timed = command("taskset");
        timed.args([
            "-c",
            "0",
            "bash",
            "-c",
            r#"TIMEFORMAT="%3U %3S"; time "$@" 2>/dev/null"#,
            "-",
        ]);
        timed.current_dir(&folder).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        let times = timed.args(side).arg("-c").args(options).args(files).succeed().stderr;
        let times = String::from_utf8(times).unwrap();
        times.split_whitespace().map(|seconds| seconds.parse::<f64>().unwrap()).sum()
    };
    thread::scope(|scope| sides.map(|side| scope.spawn(|| time(side))).map(|it| it.join().unwrap()))
}

fn bytes(folder: &Path) -> usize {
    entries(folder).iter().map(|file| fs::metadata(file).unwrap().len() as usize).sum()
}

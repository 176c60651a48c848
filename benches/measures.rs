//! What sizes, frames and memory add to the instructions of a compiler and its assembler.
//!
//! `DROPSTAT_BENCH_GCC` chooses the compiler.

#[path = "../tests/common/mod.rs"]
mod common;

use std::env;
use std::path::Path;

use common::{Run, command, entries, lua_sources, scratch, shared_library, source};

fn main() {
    let lua = lua_sources().join("lstring.c");
    let cxx = source("c-tests/gcc/program.cc");
    for (file, level) in [(&lua, "-O2"), (&lua, "-O0"), (&cxx, "-O0")] {
        let plain = instructions(file, &[level], None);
        println!(
            "{} {level}: {:.1} M instructions",
            file.file_name().unwrap().display(),
            plain / 1e6
        );
        let counts = instructions(file, &[level], Some("count"));
        let all = instructions(file, &[level], Some("count,size,stack,memory"));
        println!("  counts                              {:.4}x", counts / plain);
        println!("  counts, size, stack and memory      {:.4}x", all / plain);
        println!("    against counts alone              {:.4}x", all / counts);
        let peer = instructions(file, &[level, "-fstack-usage"], None);
        println!("  GCC's own -fstack-usage             {:.4}x", peer / plain);
    }
}

/// Those of every program that the driver starts, under callgrind.
fn instructions(file: &Path, options: &[&str], measures: Option<&str>) -> f64 {
    let (folder, recording) = (scratch(), scratch());
    let mut gcc = command(env::var_os("DROPSTAT_BENCH_GCC").unwrap_or("gcc".into()));
    gcc.current_dir(&folder).env("DROPSTAT_DIR", recording.path());
    gcc.envs(measures.map(|measures| ("DROPSTAT_MEASURES", measures)));
    // As under `run`, the assembler gets the library only if there is something to record in it.
    let hosts = match measures {
        None => "none",
        Some("count") => "*cc1*",
        Some(_) => "*",
    };
    let wrapper = format!(
        "sh,-c,case $0 in {hosts}) export LD_PRELOAD={:?};; esac; \
        exec valgrind --tool=callgrind --callgrind-out-file=/dev/null \"$0\" \"$@\"",
        shared_library()
    );
    let output = gcc.args(["-c", "-wrapper", &wrapper]).args(options).arg(file).succeed();
    let expected_files = measures.map_or(0, |measures| 1 + usize::from(measures != "count"));
    assert_eq!(entries(recording.path()).len(), expected_files);
    let log = String::from_utf8(output.stderr).unwrap();
    let totals = log.lines().filter_map(|line| line.split_once("Collected : "));
    totals.map(|(_, total)| total.parse::<f64>().unwrap()).sum()
}

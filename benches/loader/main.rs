//! What `dropstat run` costs a process that is no host, and how small a lost compile it can see.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;

use common::{Run, command, dropstat, entries, scratch, source};

const LOST_COMPILES: usize = 200;

fn main() {
    let folder = scratch();
    starts(folder.path());
    lost_compiles(folder.path());
}

/// Starts programs under `run`, in turn with its own preload and with an empty library.
fn starts(folder: &Path) {
    let gcc = |arguments: &str| {
        let mut gcc = command("gcc");
        gcc.current_dir(folder).args(["-O2", "-Wall", "-Werror"]).args(arguments.split(' '));
        gcc
    };
    gcc("-shared -xc /dev/null -o empty.so").succeed();
    gcc("-o start").arg(source("benches/loader/start.c")).succeed();
    for program in ["/bin/true", "sh -c :", "make --version", "gcc --version"] {
        let mut run = dropstat();
        run.current_dir(folder).args(["run", "--", "./start"]).arg(folder.join("empty.so"));
        let medians = run.args(program.split(' ')).text();
        let medians: Vec<f64> = medians.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let [empty_cpu, empty_wall, cpu, wall] = medians[..] else { panic!("{medians:?}") };
        println!(
            "{program:<15} {:.3}x the CPU time of an empty preload ({cpu} against {empty_cpu} µs), {:.3}x the wall time",
            cpu / empty_cpu,
            wall / empty_wall,
        );
    }
}

/// The hardest case: the shortest of compiles, with no loader in any process near it.
fn lost_compiles(folder: &Path) {
    fs::write(folder.join("empty.c"), "").unwrap();
    let script = format!("for i in $(seq {LOST_COMPILES}); do gcc -c empty.c; done");
    let mut run = dropstat();
    // The C library's `system` starts its shell by a call that cannot be wrapped.
    run.current_dir(folder).args(["run", "-o", "lost", "--", "env", "-u", "LD_PRELOAD", "awk"]);
    run.arg(format!("BEGIN {{ system(\"{script}\") }}")).succeed();
    let mut marks = entries(&folder.join("lost"));
    marks.retain(|file| file.extension().is_some_and(|extension| extension == "partial"));
    println!(
        "{} of {LOST_COMPILES} compiles of an empty file without the loader were named",
        marks.len()
    );
}

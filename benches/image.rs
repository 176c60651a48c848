//! What recording an image adds to a link, and how fast a linked file is read beside `nm` and
//! `llvm-dwarfdump`.
//!
//! `DROPSTAT_BENCH_PROGRAM` chooses the file. By default it is Lua, linked statically with debug information.

#[path = "../tests/common/mod.rs"]
mod common;

use std::env;
use std::path::Path;

use common::{Run, command, dropstat, lua_files, lua_sources, scratch, source};

const ROUNDS: usize = 5;
const LINKS: usize = 10;

fn main() {
    let scratch = scratch();
    let folder = scratch.path();
    let mut compile = command("gcc");
    compile
        .current_dir(folder)
        .args(["-O2", "-g", "-w", "-c", "-ffunction-sections", "-I"])
        .arg(lua_sources());
    compile.args(lua_files()).arg(source("c-tests/image/lua.c")).succeed();
    for (linker, options) in
        [("bfd", ""), ("bfd", "-static"), ("lld", "-static"), ("mold", "-static")]
    {
        let link = format!("gcc -fuse-ld={linker} {options} *.o -lm -o lua 2>/dev/null");
        let [plain, ours] = links(folder, &link);
        println!(
            "{linker} {options}: {:.1} ms a link, {:.3}x under run",
            1e3 * plain,
            ours / plain
        );
    }

    let program = env::var_os("DROPSTAT_BENCH_PROGRAM").unwrap_or(folder.join("lua").into());
    println!("{} MB", Path::new(&program).metadata().unwrap().len() / 1_000_000);
    let ours = env!("CARGO_BIN_EXE_dropstat");
    for (name, arguments) in [
        ("nm", "-S -C --size-sort"),
        (ours, "report --measure image --by function"),
        ("llvm-dwarfdump", "--statistics"),
        (ours, "report --measure image --by inlined"),
        (ours, "report --measure depth"),
    ] {
        let run = |_| {
            let mut timed = command("time");
            let output = timed
                .args(["-f", "%e %M", name])
                .args(arguments.split(' '))
                .arg(&program)
                .succeed();
            let messages = String::from_utf8_lossy(&output.stderr);
            let (seconds, kibibytes) = messages.lines().last().unwrap().split_once(' ').unwrap();
            (seconds.parse::<f64>().unwrap(), kibibytes.parse::<u64>().unwrap() >> 10)
        };
        let (seconds, mebibytes) = (0..2).map(run).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!(
            "{} {arguments}: {seconds:.2} s, {mebibytes} MiB",
            name.rsplit('/').next().unwrap()
        );
    }
}

/// The least seconds on the clock for one, plain and under `run`. They are timed inside the command.
fn links(folder: &Path, link: &str) -> [f64; 2] {
    let script = format!(
        "a=$(date +%s%N); for _ in $(seq {LINKS}); do {link}; done; echo $(($(date +%s%N) - a))"
    );
    let mut least = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        let mut run = dropstat();
        run.args(["run", "--"]);
        for (mut prefix, least) in [command("env"), run].into_iter().zip(&mut least) {
            let nanoseconds: f64 = prefix
                .current_dir(folder)
                .args(["sh", "-ec", &script])
                .text()
                .trim()
                .parse()
                .unwrap();
            *least = least.min(nanoseconds / 1e9 / LINKS as f64);
        }
    }
    least
}

//! Times the Mercury functions beside a plain C runtime.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{Link, Run, source};

fn main() {
    let folder = common::scratch();
    let program = folder.path().join("bench");
    common::command("gcc")
        .args(["-O2", "-Wall", "-Wextra", "-Werror"])
        .args(
            ["include", "benches", "c-tests/mercury"]
                .map(|path| format!("-I{}", source(path).display())),
        )
        .args(
            ["benches/mercury/bench.c", "benches/mercury/baseline.c", "c-tests/mercury/runtime.c"]
                .map(source),
        )
        .arg("-o")
        .arg(&program)
        .args(Link::Static.arguments())
        .succeed();
    print!("{}", common::command(program).current_dir(&folder).text());
}

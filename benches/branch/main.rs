//! The header's inline fast path against a bare `counter[cond]++`.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{Run, c_compiler, command, scratch, source};

fn main() {
    let folder = scratch();
    let program = folder.path().join("branch");
    // So that neither side's time depends on where its loop happens to fall.
    let alignment = ["-falign-functions=64", "-falign-loops=64"];
    c_compiler("gcc")
        .args(alignment)
        .arg(source("benches/branch/profile.c"))
        .arg("-o")
        .arg(&program)
        .succeed();
    print!("{}", command(program).text());
}

//! Packing against a lean version of the same dynamic program in plain C at -O2.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{Link, Run, c_compiler, command, scratch, source};

fn main() {
    let folder = scratch();
    let program = folder.path().join("inlining");
    c_compiler("gcc")
        .args(["packing.c", "lean.c"].map(|name| source("benches/inlining").join(name)))
        .arg("-o")
        .arg(&program)
        .args(Link::Dynamic.arguments())
        .arg("-lm")
        .succeed();
    print!("{}", command(program).text());
}

//! libFirm's backend calls against nested chained hash tables in C; see `calls.c`.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{Link, Run, c_compiler, command, scratch, source};

fn main() {
    let folder = scratch();
    let compiler = |file: &str| {
        let mut compiler = c_compiler("gcc");
        compiler.current_dir(&folder).arg(source("benches/firm").join(file));
        compiler
    };
    let library =
        |file, options: &[&str]| compiler(file).args(["-shared", "-fPIC"]).args(options).succeed();
    library("host.c", &["-o", "host.so"]);
    library("baseline.c", &["-o", "generic.so", "-DGENERIC"]);
    library("baseline.c", &["-o", "inlined.so"]);
    let mut linker = compiler("calls.c");
    linker.args(Link::Dynamic.arguments()).args(["./generic.so", "./inlined.so", "./host.so"]);
    linker.args(["-lm", "-o", "calls"]).succeed();
    let status = command(folder.path().join("calls")).current_dir(&folder).status().unwrap();
    assert!(status.success());
}

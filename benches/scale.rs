//! How the commands grow with a build.
//!
//! GCC compiles Lua, and the recordings are copied with their units and functions renamed. The peer
//! of each figure is the same command on a tenth of the build.

#[path = "../tests/common/mod.rs"]
mod common;
mod copies;
mod cost;

use std::path::Path;

use common::Run;
use cost::cost;

fn main() {
    let scratch = common::scratch();
    let folder = scratch.path();
    let record = |name: &str, options: &[&str], level: &str, tenth: usize| {
        let mut run = common::dropstat();
        run.current_dir(folder).args(["run", "-o", name]).args(options);
        run.args(["--", "gcc", level, "-c"]).args(common::lua_files()).succeed();
        for (size, copies) in [("tenth", tenth), ("whole", 10 * tenth)] {
            copies::multiply(&folder.join(name), &folder.join(format!("{name}-{size}")), copies);
        }
    };
    // Lua has 32 units and 1,200 functions.
    println!("120,000 functions");
    record("O2", &["--only", "count"], "-O2", 10);
    record("O3", &["--only", "count"], "-O3", 10);
    compare(folder, "report O2-N --by unit,function,pass,instance,counter,value --format csv");
    compare(folder, "diff O2-N O3-N --by function,pass,counter --format csv");
    compare(folder, "diff O2-N O3-N --by function,pass,counter");

    println!("27,000 units with a million functions, and the default measures");
    record("all", &[], "-O2", 84);
    compare(folder, "report all-N --measure size --format csv");
    compare(folder, "diff all-N all-N --measure size");
    compare(folder, "summary all-N");
    compare(folder, "summary all-N --html page.html");
}

fn compare(folder: &Path, command: &str) {
    let [tenth, whole] = ["tenth", "whole"].map(|it| cost(folder, &command.replace('N', it)));
    println!("  {command}\n    {}", whole.beside_tenth(tenth));
}

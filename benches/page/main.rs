//! Writing and opening the page of a build with 120,000 functions.
//!
//! GCC compiles one unit of 200 functions, whose counts and times are then copied under new
//! names. Writing is compared with `report --by function` on the same files, in CPU time.

#[path = "../../tests/common/mod.rs"]
mod common;
#[path = "../copies/mod.rs"]
mod copies;
#[path = "../cost/mod.rs"]
mod cost;

use std::fs;

use common::Run;
use cost::{Cost, cost};

const FUNCTIONS_A_UNIT: usize = 200;
const UNITS: [usize; 2] = [60, 600];
const BODY: &str = "(int *p, int n) { int s = 0; while (n--) s += p[n] * p[0]; return s; }\n";

fn main() {
    let scratch = common::scratch();
    let folder = scratch.path();
    let source: String = (0..FUNCTIONS_A_UNIT).map(|it| format!("int g{it}{BODY}")).collect();
    fs::write(folder.join("unit.c"), source).unwrap();
    let run = ["run", "--only", "count,time", "-o", "one", "--", "gcc", "-O2", "-c", "unit.c"];
    common::dropstat().args(run).current_dir(folder).succeed();

    let packages = common::command(common::source("scripts/npm/install")).text();
    for units in UNITS {
        let build = folder.join("build");
        let _ = fs::remove_dir_all(&build);
        copies::multiply(&folder.join("one"), &build, units);
        println!("{} functions", units * FUNCTIONS_A_UNIT);
        let peer = cost(folder, "report build --time --by function").cpu_seconds;
        for command in ["report build --time", "summary build", "diff build build --time"] {
            let Cost { cpu_seconds: seconds, megabytes, .. } =
                cost(folder, &format!("{command} --html page.html"));
            let page = fs::metadata(folder.join("page.html")).unwrap().len() as f64 / 1e6;
            println!(
                "  {command}: {seconds:.1} s, {:.0}x the table's time, {megabytes:.0} MB, \
                 a page of {page:.1} MB",
                seconds / peer
            );
            if units == UNITS[1] && command.starts_with("summary") {
                let mut node = common::command("node");
                node.arg(common::source("benches/page/open.mjs")).arg(folder.join("page.html"));
                print!("{}", node.env("NODE_PATH", packages.trim_end()).text());
            }
        }
    }
}

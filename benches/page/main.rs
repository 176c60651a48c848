//! Writing and opening the page of a build with 120,000 functions.
//!
//! GCC compiles one unit of 200 functions, whose counts and times are then copied under new
//! names. Writing is compared with `report --by function` on the same files, in CPU time.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::fs::{self, File};
use std::path::Path;

use common::Run;
use dropstat::record::{self, Origin, Record, Writer};

const FUNCTIONS_A_UNIT: usize = 200;
const UNITS: [usize; 2] = [60, 600];
const BODY: &str = "(int *p, int n) { int s = 0; while (n--) s += p[n] * p[0]; return s; }\n";

fn main() {
    let scratch = common::scratch();
    let folder = scratch.path();
    let source: String = (0..FUNCTIONS_A_UNIT).map(|it| format!("int g{it}{BODY}")).collect();
    fs::write(folder.join("unit.c"), source).unwrap();
    let run = ["run", "--time", "-o", "one", "--", "gcc", "-O2", "-c", "unit.c"];
    common::dropstat().args(run).current_dir(folder).succeed();
    let is_compile = |path: &Path| path.file_name().unwrap().as_encoded_bytes().starts_with(b"gcc");
    let original =
        common::entries(&folder.join("one")).into_iter().find(|it| is_compile(it)).unwrap();

    let packages = common::command(common::source("scripts/npm/install")).text();
    let build = folder.join("build");
    fs::create_dir(&build).unwrap();
    for (from, units) in [0, UNITS[0]].into_iter().zip(UNITS) {
        for unit in from..units {
            fs::write(build.join(format!("{unit}.dropstat")), copy(&original, unit)).unwrap();
        }
        println!("{} functions", units * FUNCTIONS_A_UNIT);
        let (peer, _) = cost(folder, "report build --time --by function");
        for command in ["report build --time", "summary build", "diff build build --time"] {
            let (seconds, megabytes) = cost(folder, &format!("{command} --html page.html"));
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

/// The counts and times of a recording, for another unit with other functions.
fn copy(original: &Path, unit: usize) -> Vec<u8> {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"", route: b"copy" });
    writer.unit(format!("part{}/unit{unit}.c", unit % 20).as_bytes());
    let mut random = fastrand::Rng::with_seed(unit as u64);
    let visit = |record: Record| match record {
        Record::Function(b"") => writer.function(b""),
        Record::Function(name) => {
            writer.function(&[format!("unit{unit}_").as_bytes(), name].concat())
        }
        Record::Pass { name, instance } => _ = writer.pass(name, instance),
        Record::Counter { pass, name } => _ = writer.counter(pass, name),
        Record::Count { counter, value, count } => writer.count(counter, value, count),
        Record::Timing(pass, mut timing) => {
            // Equal times would compress better than real ones.
            timing.nanoseconds += random.u64(..=timing.nanoseconds);
            writer.timing(pass, timing);
        }
        _ => {}
    };
    record::read(File::open(original).unwrap(), visit).unwrap();
    writer.finish()
}

/// A command's CPU seconds, and its peak of megabytes.
fn cost(folder: &Path, arguments: &str) -> (f64, f64) {
    let mut timed = common::command("time");
    timed.args(["-o", "cost", "-f", "%U %S %M", env!("CARGO_BIN_EXE_dropstat")]);
    timed.args(arguments.split(' ')).current_dir(folder).succeed();
    let cost = fs::read_to_string(folder.join("cost")).unwrap();
    let figures: Vec<f64> = cost.split_whitespace().map(|it| it.parse().unwrap()).collect();
    (figures[0] + figures[1], figures[2] * 1024.0 / 1e6)
}

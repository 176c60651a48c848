//! How `report` and `diff` grow from 12,000 functions to 120,000.
//!
//! GCC compiles Lua at `-O2` and `-O3`, and each recording is copied with its units and functions
//! renamed. The peer of each figure is the same command on a tenth of the functions.

#[path = "../tests/common/mod.rs"]
mod common;
mod cost;

use std::fs;
use std::path::Path;

use common::Run;
use cost::cost;
use dropstat::record::{self, Record, Writer};

/// Lua has 1,200 functions.
const COPIES: [usize; 2] = [10, 100];

fn main() {
    let scratch = common::scratch();
    let folder = scratch.path();
    for level in ["O2", "O3"] {
        let mut gcc = common::command("gcc");
        gcc.env("LD_PRELOAD", common::shared_library()).env("DROPSTAT_DIR", folder.join(level));
        gcc.current_dir(folder)
            .args([&format!("-{level}"), "-S"])
            .args(common::lua_files())
            .succeed();
        for copies in COPIES {
            multiply(&folder.join(level), &folder.join(format!("{level}-{copies}")), copies);
        }
    }
    for command in [
        "report O2-N --by unit,function,pass,instance,counter,value --format csv",
        "diff O2-N O3-N --by function,pass,counter --format csv",
        "diff O2-N O3-N --by function,pass,counter",
    ] {
        let [small, large] =
            COPIES.map(|copies| cost(folder, &command.replace('N', &copies.to_string())));
        println!(
            "{command}\n  {:.0} MB and {:.1} s of CPU time: {:.1}x the memory and {:.1}x the time of a tenth",
            large.0,
            large.1,
            large.0 / small.0,
            large.1 / small.1
        );
    }
}

fn multiply(from: &Path, to: &Path, copies: usize) {
    fs::create_dir(to).unwrap();
    for (number, file) in common::entries(from).iter().enumerate() {
        let bytes = fs::read(file).unwrap();
        for copy in 0..copies {
            fs::write(to.join(format!("{number}-{copy}.dropstat")), renamed(&bytes, copy)).unwrap();
        }
    }
}

/// The file's counts, under other units and functions.
fn renamed(file: &[u8], copy: usize) -> Vec<u8> {
    let rename = |name: &[u8]| [format!("copy{copy}_").as_bytes(), name].concat();
    let mut writer = None;
    let visit = |record: Record| match (record, &mut writer) {
        (Record::Origin(origin), _) => writer = Some(Writer::new(origin)),
        (Record::Unit(name), Some(writer)) => writer.unit(&rename(name)),
        (Record::Function(name), Some(writer)) => writer.function(&rename(name)),
        (Record::Pass { name, instance }, Some(writer)) => _ = writer.pass(name, instance),
        (Record::Counter { pass, name }, Some(writer)) => _ = writer.counter(pass, name),
        (Record::Count { counter, value, count }, Some(writer)) => {
            writer.count(counter, value, count)
        }
        _ => {}
    };
    record::read(file, visit).unwrap();
    writer.unwrap().finish()
}

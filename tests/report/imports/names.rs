//! Functions' names, against `c++filt`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::common::{self, Run};
use crate::{Desk, named_recording};

#[test]
fn the_standard_library_s_symbols_read_as_in_cxxfilt() {
    if !common::have("g++") {
        return;
    }
    let archive = common::command("g++").arg("-print-file-name=libstdc++.a").text();
    assert_read_as_in_cxxfilt(archive.trim().as_ref(), 5000);
}

#[test]
fn modules_concepts_lambdas_and_packs_read_as_in_cxxfilt() {
    if !common::have("g++-12") {
        return;
    }
    let desk = Desk::new();
    desk.put("a.cc", include_str!("../samples/symbols.cc"));
    desk.put("b.cc", include_str!("../samples/module.cc"));
    for (arguments, least) in [("a.cc", 300), ("-fmodules-ts b.cc", 15)] {
        let mut compiler = common::command("g++-12");
        compiler.args(["-std=c++20", "-c", "-o", "a.o"]).args(arguments.split(' '));
        compiler.current_dir(desk.path("")).succeed();
        assert_read_as_in_cxxfilt(&desk.path("a.o"), least);
    }
}

fn assert_read_as_in_cxxfilt(objects: &Path, least_symbols: usize) {
    let desk = Desk::new();
    let listing = common::command("nm").args(["-S", "--defined-only"]).arg(objects).text();
    let sized = listing.lines().filter_map(|line| line.split(' ').nth(3));
    let symbols: BTreeSet<_> = sized.filter(|symbol| symbol.starts_with("_Z")).collect();
    assert!(symbols.len() > least_symbols, "{}", symbols.len());
    let expected = common::command("c++filt").args(&symbols).text();
    desk.put(
        "a.dropstat",
        named_recording(&symbols.iter().map(|it| it.as_bytes()).collect::<Vec<_>>()),
    );
    let rows = desk.json("report a.dropstat --by function");
    let shown = rows.as_array().unwrap().iter().map(|row| row["function"].as_str().unwrap());
    let (shown, expected): (BTreeSet<_>, BTreeSet<_>) =
        (shown.collect(), expected.lines().collect());
    // c++filt refuses a variable with a suffix, and we do not.
    let missed: Vec<_> = expected.difference(&shown).filter(|it| !it.starts_with("_Z")).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_symbol_that_stands_for_terabytes_stays_mangled() {
    // Each parameter is a pair of the one before.
    let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
    let pairs: String = digits.map(|digit| format!("S_IS{digit}_S{digit}_E")).collect();
    for symbol in [format!("_Z1f4PairIiiE{pairs}"), format!("_Z1f4PairIiiE{pairs}1AIXsr1BIiE1vEE")]
    {
        let desk = Desk::new();
        desk.put("a.dropstat", named_recording(&[symbol.as_bytes()]));
        assert_eq!(desk.rows("report a.dropstat --by function"), [format!("{symbol},1")]);
    }
}

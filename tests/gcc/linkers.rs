//! lld and mold, which run no exit handlers. mold also leaves its work to a child.

use std::fs;

use crate::common::{have, source};
use crate::files::{file, units};
use crate::tree::Tree;

const MAIN: (&str, &str) = ("main.c", "int main(void) { return 0; }");

#[test]
fn a_link_is_recorded_once_and_unchanged_whatever_the_linker_is_called() {
    for linker in ["lld", "mold"].into_iter().filter(|it| have(&format!("ld.{it}"))) {
        let tree = Tree::new(&[MAIN]);
        tree.shell(&format!("mkdir bin; ln -s \"$(command -v ld.{linker})\" bin/ld"));
        let chosen = format!("-fuse-ld={linker}");
        for options in [&*chosen, &format!("{chosen} -r"), "-Bbin"] {
            let link = format!("gcc {options} -frandom-seed=1 main.c");
            let recording = tree.record(&format!("{link} -o plain; run {link} -o ours"));
            assert_eq!(units(&recording, "ld"), ["ours"], "{link}");
            let link = file(&recording, "ld");
            let [(keys, nanoseconds)] = &link.measures["cpu"][..] else { panic!("{link:?}") };
            assert!(keys[0] == "link" && *nanoseconds > 0, "{link:?}");
            let [plain, ours] = ["plain", "ours"].map(|it| fs::read(tree.path(it)).unwrap());
            assert!(plain == ours, "{linker} {options}");
        }
    }
}

#[test]
fn a_link_that_fails_or_only_prints_is_not_recorded() {
    for linker in ["lld", "mold"].into_iter().filter(|it| have(&format!("ld.{it}"))) {
        let tree = Tree::new(&[("a.c", ""), ("a.out", "from an earlier link")]);
        let script = format!("ld.{linker} --version; ! gcc -fuse-ld={linker} a.c -o b");
        let recording = tree.record(&format!("run sh -ec '{script}'"));
        assert_eq!(units(&recording, "gcc"), ["a.c"]);
        assert!(units(&recording, "ld").is_empty(), "{linker}");
    }
}

#[test]
fn the_time_of_molds_child_is_counted_once() {
    const MILLISECONDS: i64 = 500;
    if !have("ld.mold") {
        return;
    }
    let tree = Tree::new(&[MAIN]);
    let helper = source("c-tests/gcc/slow_worker.c");
    tree.shell(&format!("gcc -shared -fPIC -DMILLISECONDS={MILLISECONDS} {helper:?} -o slow.so"));
    // With `-r` the parent waits for the child. Otherwise it leaves it behind.
    for options in ["", "-r", "-Wl,--no-quick-exit"] {
        let recording = tree.record(&format!(
            "export LD_PRELOAD=\"$TOP/slow.so\"; run gcc -fuse-ld=mold {options} main.c"
        ));
        let milliseconds = file(&recording, "ld").measures["cpu"][0].1 / 1_000_000;
        assert_eq!(milliseconds / MILLISECONDS, 1, "{options}: {milliseconds} ms");
    }
}

#[test]
fn mold_starting_itself_again_for_link_time_optimisation_makes_one_link() {
    if have("ld.mold") {
        let tree = Tree::new(&[MAIN]);
        let recording = tree.record("run gcc -fuse-ld=mold -flto main.c -o program");
        assert_eq!(units(&recording, "ld"), ["program"]);
    }
}

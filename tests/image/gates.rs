//! Budgets, and rules on one row.

use crate::tree::Tree;

#[test]
fn the_examples_budgets_hold_and_then_trip() {
    let Some(tree) = Tree::firmware() else { return };
    tree.expect(
        "dropstat run --image -o old -- make -s; dropstat summary old --gate",
        0,
        &["Every rule holds", "of 1,024 to spare"],
    );
    tree.run("dropstat run --image -o floats -- make -sB FLOATS=1; dropstat run --image -o history -- make -sB HISTORY=1");
    tree.expect(
        "dropstat report floats --measure image",
        1,
        &["'image/region=FLASH:max:8KiB'", "over its budget of 8,192"],
    );
    for command in [
        "report history --measure depth",
        "diff old history",
        "summary history --gate",
        "report firmware.elf --measure depth",
    ] {
        tree.expect(&format!("dropstat {command}"), 1, &["the depth of reset", "on_uptime"]);
    }
    tree.expect("dropstat diff history old", 0, &[]);
}

#[test]
fn a_rule_on_one_region_trips_at_the_byte() {
    let Some(tree) = Tree::firmware() else { return };
    tree.run("rm dropstat.toml; dropstat run -o old -- make -s; dropstat run -o new -- make -sB FLOATS=1");
    let [old, new] = ["old", "new"].map(|it| tree.bytes(it, "image", "region")["FLASH"]);
    for (spare, status) in [(0, 0), (-1, 1)] {
        tree.expect(
            &format!("dropstat diff old new --fail-on image/region=FLASH:up:{}", new - old + spare),
            status,
            &[],
        );
        tree.expect(
            &format!("dropstat report new --fail-on image/region=FLASH:max:{}", new + spare),
            status,
            &[],
        );
    }
    tree.expect(
        "dropstat diff old new --fail-on image/region=FLASH:up:1KiB",
        1,
        &["most in _dtoa_r +"],
    );
    tree.expect("dropstat diff old new --fail-on image/region=RAM:up:1KiB", 0, &[]);
    for rule in ["image/region=FLSH:up:1", "image/region=FLSH:max:1MiB"] {
        tree.expect(
            &format!("dropstat diff old new --fail-on {rule}"),
            2,
            &["did you mean 'FLASH'"],
        );
    }
    tree.expect("dropstat report new --fail-on image:up:1", 2, &["need two builds"]);
}

#[test]
fn a_lower_bound_never_passes_a_budget() {
    let source = "namespace n { void (*hook)(); void f(int, char) { volatile char own[500]; own[0] = 1; CALL; } } int main() {}";
    let tree = Tree::new(&[("a.cc", source)]);
    tree.run("g++ -DCALL= a.cc -o sure; g++ '-DCALL=hook()' a.cc -o unsure");
    let rule = |limit| format!("--fail-on 'depth/function=n::f(int, char):max:{limit}'");
    tree.expect(&format!("dropstat report sure {}", rule(2000)), 0, &[]);
    tree.expect(
        &format!("dropstat report unsure {}", rule(2000)),
        2,
        &["only a lower bound", "\"n::f(int, char)\" = ["],
    );
    tree.expect(&format!("dropstat report unsure {}", rule(400)), 1, &[]);
    tree.expect(
        "dropstat diff sure unsure --fail-on depth/function:up:256",
        2,
        &["only a lower bound"],
    );
    tree.expect(
        "dropstat diff unsure unsure --fail-on depth/function:up:256",
        0,
        &["lower bounds"],
    );
}

#[test]
fn one_program_does_not_hide_another() {
    let tree = Tree::new(&[("a.c", "char table[SIZE] = {1}; int main(void) { return 0; }")]);
    for (folder, first, second) in [("old", 4000, 4000), ("new", 7000, 1000)] {
        tree.run(&format!("dropstat run -o {folder} -- sh -c 'gcc -DSIZE={first} a.c -o one; gcc -DSIZE={second} a.c -o two'"));
    }
    tree.expect("dropstat diff old new --fail-on image/region=loaded:up:1KiB", 1, &["loaded, one"]);
    tree.expect("dropstat report old --fail-on image/function=table:max:4000", 0, &[]);
    tree.expect("dropstat report new --fail-on image/function=table:max:4000", 1, &["table, one"]);
}

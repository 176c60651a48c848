//! Bounds against the stack that programs really use under QEMU.

use crate::common::{announce, have, lua_sources, source};
use crate::tree::{AARCH64, ARM, Tree};

/// `context` is what an interrupt adds.
#[track_caller]
fn check(tree: &Tree, what: &str, said: &str, input: &str, context: i64) {
    let used: i64 = said
        .split("used ")
        .nth(1)
        .and_then(|it| it.lines().next()?.trim().parse().ok())
        .expect(said);
    let row = &tree.rows(input, "depth", "function")[0];
    let bound = row["bytes"].as_i64().unwrap() + context;
    announce(&format!("{what}: used {used}, bound {bound}, {:.2}x", bound as f64 / used as f64));
    assert!(
        row["lower_bound"] == false && used <= bound && used > 300,
        "{what} used {used}: {row}"
    );
}

#[test]
fn the_firmware_stays_within_its_bound() {
    let Some(tree) = Tree::firmware().filter(|_| have("qemu-system-arm")) else { return };
    for extra in ["", "-O0", "-mcpu=cortex-m0"] {
        let said = tree.run(&format!("timeout 60 make -sB run EXTRA={extra} </dev/null"));
        check(&tree, &format!("firmware {extra}"), &said, "firmware.elf --function reset", 36);
    }
}

#[test]
fn lua_stays_within_its_bound() {
    if have(ARM) && have("qemu-arm") {
        let (tree, folder) = (Tree::new(&[]), source("c-tests/image"));
        let lua = lua_sources().display();
        let said = tree.run(&format!(
            "{ARM} -O1 -marm -w --specs=rdimon.specs -ffunction-sections -Wl,--gc-sections -I{lua} {lua}/*.c {folder:?}/lua.c -lm -o lua
             cp {folder:?}/lua.toml dropstat.toml; qemu-arm lua"
        ));
        check(&tree, "Lua", &said, "lua --function work", 0);
    }
}

#[test]
fn a_chain_with_no_unknowns_uses_nearly_all_of_its_bound() {
    let program = "#include <string.h>\n#include \"high_water.h\"
        volatile int size = 300;
        __attribute__((noipa)) long double leaf(long double x) { volatile char own[100]; own[0] = size; return x / own[0]; }
        __attribute__((noipa)) int middle(int n, ...) { char own[700]; memset(own, 1, size); return leaf(own[n]); }
        __attribute__((noipa)) int work(void) { NOTE_TOP(); return middle(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) + 1; }
        int main(void) { MEASURE(work()); }";
    let targets = [
        ("gcc", "-static", "qemu-x86_64"),
        (AARCH64, "-static", "qemu-aarch64"),
        (ARM, "--specs=rdimon.specs", "qemu-arm"),
    ];
    for (compiler, options, qemu) in targets.into_iter().filter(|it| have(it.0) && have(it.2)) {
        let tree = Tree::new(&[("a.c", program)]);
        let said = tree.run(&format!(
            "{compiler} -O2 {options} -I{:?} a.c -o p; {qemu} p",
            source("c-tests/image")
        ));
        check(&tree, compiler, &said, "p --function work", 0);
        assert!(tree.bytes("p", "depth", "function")["work"] < 1100, "{compiler}");
    }
}

//! Depths against the frames that the compiler reports, and all that makes one a lower bound.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::common::have;
use crate::tree::{AARCH64, ARM, RISC_V, Tree};

const PROGRAM: &str = "
    #define F __attribute__((noinline, used))
    #define USE(bytes) volatile char own[bytes]; sink(own)
    volatile int knob;
    F void sink(volatile char *p) { *p = 1; }
    F void small(void) { USE(16); }
    F void large(void) { USE(5000); }
    F void on_a(void) { USE(100); }
    F void on_b(void) { USE(200); }
    static const struct { int id; void (*run)(void); const char *name; } table[] = {{1, on_a, \"a\"}, {2, on_b, \"b\"}, {3, small, \"c\"}};
    void (*volatile hook)(void) = on_a;
    F void by_table(int n) { table[n].run(); knob = 1; }
    F void by_pointer(void) { hook(); knob = 1; }
    F void by_tail(void) { hook(); }
    F void by_switch(int n) {
      switch (n) { case 0: knob = 3; break; case 1: small(); break; case 2: knob = 9; break; case 3: large(); break;
                   case 4: knob += 2; break; case 5: knob ^= 7; break; case 6: knob--; }
      knob = 1;
    }
    F void walk(int n) { USE(24); if (n) walk(n - 1); knob = 1; }
    F void pong(int n);
    F void ping(int n) { USE(40); if (n) pong(n - 1); knob = 1; }
    F void pong(int n) { USE(56); ping(n); knob = 1; }
    F void grow(int n) { volatile char own[n]; sink(own); }
    F void above(void) { by_pointer(); knob = 1; }
    void _start(void) {}";

const TARGETS: [(&str, &str); 9] = [
    ("gcc", "-no-pie -fno-pie -fstack-clash-protection"),
    ("gcc", "-fpie -pie"),
    ("clang", ""),
    (AARCH64, ""),
    (ARM, "-mcpu=cortex-m4"),
    (ARM, "-mcpu=cortex-m0"),
    (ARM, "-marm"),
    (RISC_V, "-march=rv32imac -mabi=ilp32"),
    (RISC_V, "-mcmodel=medany"),
];

fn build(compiler: &str, options: &str) -> (Tree, BTreeMap<String, i64>) {
    let tree = Tree::new(&[("a.c", PROGRAM)]);
    tree.run(&format!("{compiler} {options} -w -fno-stack-protector -fstack-usage -c a.c; {compiler} {options} -nostdlib a.o -lgcc -o p"));
    // clang leaves out the return address.
    let frames = tree
        .bytes("a.su", "stack", "function")
        .into_iter()
        .map(|it| (it.0, it.1 + if compiler == "clang" { 8 } else { 0 }))
        .collect();
    (tree, frames)
}

fn depths(tree: &Tree) -> BTreeMap<String, Value> {
    tree.rows("p", "depth", "function")
        .into_iter()
        .map(|row| (row["function"].as_str().unwrap().into(), row))
        .collect()
}

#[test]
fn a_depth_is_the_sum_of_the_compilers_frames_and_knows_what_it_lacks() {
    for (compiler, target) in TARGETS.into_iter().filter(|it| have(it.0)) {
        for level in ["-O0", "-O2", "-Os"] {
            let (tree, frames) = build(compiler, &format!("{target} {level}"));
            let (what, found) = (format!("{compiler} {target} {level}"), depths(&tree));
            let (sink, sum) = (found["sink"]["bytes"].as_i64().unwrap(), |path: &[&str]| {
                path.iter().map(|it| frames[*it]).sum::<i64>()
            });
            for path in [&["by_table", "on_b"][..], &["by_switch", "large"]] {
                let row = &found[path[0]];
                let is_right = row["bytes"] == sum(path) + sink
                    && row["path"].as_str().unwrap().starts_with(&path.join(" → "));
                assert!(
                    is_right && row["lower_bound"] == false,
                    "{what}: {row}, not {}",
                    sum(path) + sink
                );
            }
            for function in ["by_pointer", "by_tail", "above", "walk", "ping", "pong", "grow"] {
                assert_eq!(found[function]["lower_bound"], true, "{what}: {function}");
            }

            tree.write("dropstat.toml", "[calls]\nby_pointer = ['on_*']\nby_tail = []\n[recursion]\nwalk = 5\nping = 3\n[frames]\ngrow = '1KiB'");
            let found = depths(&tree);
            assert!(found.values().all(|row| row["lower_bound"] == false), "{what}: {found:?}");
            let expected = [
                ("above", sum(&["above", "by_pointer", "on_b"])),
                ("walk", 5 * frames["walk"]),
                ("ping", 3 * sum(&["ping", "pong"])),
                ("grow", 1024),
            ];
            for (function, bytes) in expected {
                assert_eq!(found[function]["bytes"], bytes + sink, "{what}: {function}");
            }
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_retpoline_is_a_call_through_a_pointer() {
    for kind in ["thunk", "thunk-inline"] {
        let (tree, _) = build("gcc", &format!("-O2 -mindirect-branch={kind}"));
        tree.expect(
            "dropstat why by_pointer p; dropstat why by_tail p",
            0,
            &["by_pointer = [", "by_tail = ["],
        );
    }
}

#[test]
fn each_unknown_is_named_with_the_line_that_settles_it() {
    let (tree, _) = build("gcc", "-O1");
    let lines =
        ["[calls]", "by_pointer = [", "[recursion]", "walk = FRAMES", "[frames]", "grow = BYTES"];
    for format in ["table", "json"] {
        tree.expect(&format!("dropstat report p --measure depth --format {format}"), 0, &lines);
    }
    assert!(
        !tree.expect("dropstat why above p", 0, &["at least", "by_pointer = ["]).contains("walk")
    );
    tree.write("b.c", "int puts(const char *); int main(void) { return puts(\"\") < 0; }");
    tree.expect(
        "gcc -O1 b.c -o b; dropstat why main b",
        0,
        &["puts = BYTES  # is not in the program"],
    );
}

#[test]
fn a_setting_that_matches_nothing_or_is_misspelt_is_an_error() {
    let (tree, _) = build("gcc", "-O1");
    let cases = [
        (
            "[calls]\nby_pointr = ['on_*']",
            "line 2: no function matches 'by_pointr'; did you mean 'by_pointer'?",
        ),
        ("[calls]\nby_pointer = ['on_*',\n'zzz*']", "line 3: no function matches 'zzz*'"),
        ("never_called = ['zzz']", "line 1: no function matches"),
        ("[entries]\nzzz = { stack = 9 }", "line 2: no function matches"),
        ("[recursion]\nwalk = 0", "line 2: "),
        ("[recursions]\nwalk = 1", "unknown field `recursions`"),
        ("[frames]\ngrow = 'much'", "line 2: expected bytes"),
        ("[entries]\nwalk = 512", "stack = 2048"),
    ];
    for (settings, phrase) in cases {
        tree.write("other.toml", settings);
        tree.expect(
            "dropstat report p --measure depth --config other.toml",
            2,
            &["other.toml", phrase],
        );
    }
}

#[test]
fn assembly_without_unwinding_tables_or_sizes_is_followed() {
    let code = ".syntax unified; .thumb; .global _start
        .thumb_func; _start: push {r4-r7, lr}; sub sp, #44; cmp r0, #0; it ne; blne hop; add sp, #44; pop {r4-r7, pc}
        .thumb_func; hop: vpush {d8-d9}; bl far; vpop {d8-d9}; bx lr
        .section .ram, \"ax\"; .global far; .thumb_func; far: strd r4, r5, [sp, #-24]!; ldrd r4, r5, [sp], #24; bx lr";
    if have(ARM) {
        let tree = Tree::new(&[("a.s", code)]);
        tree.run(&format!("{ARM} -mcpu=cortex-m4 -mfloat-abi=hard -nostdlib a.s -Wl,--section-start=.ram=0x20000000 -o p"));
        let row = &depths(&tree)["_start"];
        assert!(row["bytes"] == 20 + 44 + 16 + 24 && row["lower_bound"] == false, "{row}");
        assert_eq!(row["path"], "_start → hop → __far_veneer → far");
    }
}

#[test]
fn code_that_only_an_exception_reaches_is_followed() {
    let source = "void may_throw(); __attribute__((noinline)) void clean_up() { volatile char own[3000]; own[0] = 1; }
        struct Guard { ~Guard() { if (!is_done) clean_up(); } bool is_done = false; };
        extern \"C\" void guarded() { Guard guard; may_throw(); guard.is_done = true; }";
    let tree = Tree::new(&[("a.cc", source)]);
    tree.run("g++ -O2 -shared -fPIC -fno-semantic-interposition a.cc -o p");
    assert_eq!(depths(&tree)["guarded"]["path"], "guarded → clean_up()");
}

#[test]
fn what_cannot_be_followed_says_why() {
    let (tree, _) = build("gcc", "-O1");
    tree.expect(
        "dropstat run -o r -- gcc -nostdlib a.o; dropstat report r --measure depth",
        2,
        &["dropstat run --image"],
    );
    tree.expect("strip p; dropstat report p --measure depth", 2, &["stripped"]);
}

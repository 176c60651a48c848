//! The bytes of objects that have no plain symbol, and the parts of frames that compilers leave out.

use crate::common::have;
use crate::tree::{ARM, Tree};

#[test]
fn every_allocated_byte_of_an_object_counts_once() {
    let source = r#"
        int common[25]; const char *say(int n) { switch (n) { case 1: return "one"; case 2: return "two"; case 3: return "six"; } return "none"; }
        double scale(double x) { return x * 3.25; }
        __asm__(".text; .globl bare; bare: .skip 50; .globl whole; .type whole, @function; whole: .skip 10\n"
                ".globl inner; .type inner, @function; inner: .skip 20; .size inner, 20; .size whole, 30");"#;
    let tree = Tree::new(&[("a.c", source)]);
    tree.run("dropstat run -o r -- gcc -O2 -fcommon -c a.c");
    let total: i64 =
        tree.run("size --common a.o | awk 'END { printf \"%d\", $4 }'").parse().unwrap();
    for input in ["r", "a.o"] {
        assert_eq!(tree.bytes(input, "size", "unit").into_values().sum::<i64>(), total, "{input}");
        let rows = tree.bytes(input, "size", "function");
        assert_eq!(
            ["bare", "whole", "inner", "common", "[strings]"].map(|it| rows[it]),
            [50, 10, 20, 100, 17],
            "{rows:?}"
        );
    }
    tree.run("strip -o stripped.o a.o");
    assert_eq!(tree.bytes("stripped.o", "size", "unit")["stripped.o"], total - 100);
}

#[test]
fn a_weak_default_and_libtools_second_copy_do_not_count() {
    let tree = Tree::new(&[
        ("a.c", "__attribute__((weak)) char table[900] = {1};"),
        ("b.c", "char table[500] = {1};"),
    ]);
    tree.run("mkdir .libs; dropstat run -o r -- sh -c 'gcc -c a.c; gcc -fPIC -c b.c -o .libs/b.o; gcc -c b.c'");
    tree.run("dropstat export r --format baseline -o b.json");
    for input in ["r", ".", "b.json"] {
        assert_eq!(tree.bytes(input, "size", "function")["table"], 500, "{input}");
    }
}

#[test]
fn new_strings_trip_a_gate_unless_the_old_side_never_had_any() {
    let tree = Tree::new(&[("a.c", "const char *f(void) { return TEXT; }")]);
    let build = |folder, text: &str| {
        tree.run(&format!("dropstat run -o {folder} -- gcc -O2 '-DTEXT=\"{text}\"' -c a.c"))
    };
    build("old", "x");
    build("new", &"x".repeat(900));
    tree.run("dropstat report old --measure size --format json >saved.json; grep -v '\\[.*\\]' saved.json | sed 's/, *\"all_bytes\": *true//; s/},$/}/' >early.json");
    for old in ["old", "saved.json"] {
        tree.expect(
            &format!("dropstat diff {old} new --fail-on size:up:500"),
            1,
            &["[strings] +899"],
        );
    }
    tree.expect("dropstat diff early.json new --fail-on size:up:0", 0, &["count only symbols"]);
}

#[test]
fn a_frame_has_the_red_zone_and_pushed_arguments_as_the_code_shows() {
    let source = "struct pair { int a[6]; }; int use(void *);
        int leaf(int i) { volatile char own[100]; own[0] = 1; return own[i]; }
        int large(int i) { volatile char own[400]; own[0] = 1; return own[i]; }
        int split(int i, struct pair p) { return use(&p) + i; }
        int variadic(int n, ...) { __builtin_va_list v; __builtin_va_start(v, n); return use(&v) + 1; }";
    let tree = Tree::new(&[("a.c", source)]);
    for compiler in ["gcc", "gcc-11", "clang", ARM].into_iter().filter(|it| have(it)) {
        for level in ["-O0", "-O2"] {
            tree.run(&format!("dropstat run -o r -- {compiler} {level} -fno-stack-protector -nostdlib -Wl,--defsym=use=leaf a.c -o p"));
            let code = tree.bytes("p --where kind=frame", "calls", "function");
            for row in tree.rows("r", "stack", "function") {
                let name = row["function"].as_str().unwrap();
                let is_right = match compiler {
                    "clang" => row["lower_bound"] == ["leaf", "large"].contains(&name),
                    // The code need not touch the padding around its variables.
                    _ => {
                        (0..16).contains(&(row["bytes"].as_i64().unwrap() - code[name]))
                            && row["lower_bound"] == false
                    }
                };
                assert!(is_right, "{compiler} {level}: {row}, with {code:?}");
            }
        }
    }
}

#[test]
fn a_naked_function_has_only_a_lower_bound() {
    let tree = Tree::new(&[(
        "a.c",
        "__attribute__((naked)) void hop(void) { __asm__(\"nop\"); } void plain(void) {}",
    )]);
    tree.run("dropstat run -o r -- gcc -O2 -c a.c");
    assert!(
        tree.rows("r", "stack", "function")
            .iter()
            .all(|row| row["lower_bound"] == (row["function"] == "hop"))
    );
}

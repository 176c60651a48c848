//! Whose each byte of an image is.

use crate::tree::Tree;

#[test]
fn nearly_every_byte_has_an_owner_and_symbols_keep_their_sizes() {
    let Some(tree) = Tree::firmware() else { return };
    for extra in ["", "-flto"] {
        tree.run(&format!("dropstat run -o r -- make -sB FLOATS=1 EXTRA={extra}"));
        let rows = tree.bytes("r --where region=FLASH", "image", "object,function");
        let owned: i64 = rows.iter().filter(|it| !it.0.starts_with("/[")).map(|it| it.1).sum();
        assert!(100 * owned >= 98 * rows.values().sum::<i64>(), "{rows:?}");
        let functions = tree.bytes("r --where region=FLASH", "image", "function");
        for line in tree
            .run("arm-none-eabi-nm -S -t d firmware.elf | grep -w -e _dtoa_r -e commands -e reply")
            .lines()
        {
            let fields = Vec::from_iter(line.split(' '));
            assert_eq!(functions[fields[3]], fields[1].parse::<i64>().unwrap(), "{line}");
        }
    }
    let libraries = tree.bytes("r --function _dtoa_r", "image", "library,object");
    assert_eq!(Vec::from_iter(libraries.keys()), ["libg_nano.a/lib_a-dtoa.o"]);
}

#[test]
fn an_archives_member_leads_to_its_unit() {
    let tree = Tree::new(&[
        ("main.c", "int f(void); int main(void) { return f(); }"),
        ("f.c", "int f(void) { return 1; }"),
    ]);
    tree.run("mkdir lib out; mv f.c lib; dropstat run -o r -- sh -c 'gcc -c lib/f.c -o out/f.o; ar rc out/libf.a out/f.o; gcc main.c -Lout -lf'");
    let rows = tree.bytes("r --function f --function main", "image", "unit,library,object");
    assert_eq!(Vec::from_iter(rows.keys()), ["lib/f.c/libf.a/f.o", "main.c//main.o"]);
}

#[test]
fn inlined_bytes_are_those_that_addr2line_gives() {
    let header = "static inline __attribute__((always_inline)) int inner(volatile int *p) { return p[1] * p[2]; }
        static inline __attribute__((always_inline)) int outer(volatile int *p) { return inner(p) + p[3] + inner(p + 9); }";
    let source = "#include \"h.h\"\nvolatile int v[40]; int unused(void) { return outer(v + 1); } int main(void) { return outer(v) - v[7]; }";
    let tree = Tree::new(&[("h.h", header), ("a.c", source)]);
    for options in ["-O1", "-O2 -flto", "-O2 -gdwarf-4 -gz"] {
        tree.run(&format!("dropstat run --image -o r -- gcc -g {options} -ffunction-sections -Wl,--gc-sections a.c -o p"));
        let said = tree.run("set -- $(nm -S -t d p | grep -w main | sed 's/\\<0*//g'); printf '%x\\n' $(seq $1 $(($1 + $2 - 1))) | llvm-addr2line -afipe p");
        let places =
            Vec::from_iter(said.split("0x").filter_map(|it| it.split_once(": ")).map(|it| it.1));
        for input in ["r", "p"] {
            let rows = tree.rows(input, "image", "inlined");
            for name in ["inner", "outer"] {
                let row = rows.iter().find(|row| row["inlined"] == name).unwrap();
                let (own, total) = (
                    places.iter().filter(|it| it.starts_with(name)).count(),
                    places.iter().filter(|it| it.contains(name)).count(),
                );
                assert!(
                    own > 0 && row["bytes"] == own && row["total_bytes"] == total,
                    "{options} {input}: {row}, not {own} and {total}"
                );
            }
            let in_header =
                places.iter().filter(|it| it.lines().next().unwrap().contains("h.h")).count();
            assert_eq!(
                tree.bytes(input, "image", "file")["h.h"],
                in_header as i64,
                "{options} {input}"
            );
        }
    }
}

#[test]
fn a_baseline_is_the_same_anywhere_and_answers_as_the_recording() {
    let trees = [Tree::firmware(), Tree::firmware()];
    let [Some(first), Some(second)] = &trees else { return };
    let export = "dropstat run --image --only image -o r -- make -s; dropstat export r --format baseline -o b.json; cat b.json";
    assert!(
        first.run(&format!("({export}) 2>/dev/null"))
            == second.run(&format!("({export}) 2>/dev/null"))
    );
    for (measure, keys) in [
        ("image", "program,region,unit,function,inlined"),
        ("depth", "function"),
        ("retained", "function,kept_by"),
    ] {
        assert_eq!(
            first.rows("b.json", measure, keys),
            first.rows("r", measure, keys),
            "{measure}"
        );
    }
    first.expect("dropstat summary b.json", 0, &["of 32,768", "to spare"]);
}

//! Each region's total, against what the linker itself says.

use std::collections::BTreeMap;

use crate::common::have;
use crate::tree::{ARM, RISC_V, Tree};

const PROGRAM: &str = r#"
    int counter = 5, zeroed[33];
    const char words[] = "some words";
    __attribute__((section(".fast"))) int fast[9];
    __attribute__((aligned(64))) const short table[7] = {1};
    __attribute__((section(".data.code"), noinline)) int in_ram(int n) { return n * counter; }
    int main(void) { return in_ram(zeroed[counter]) + words[counter] + table[counter] + fast[counter]; }
    int _start(void) { return main(); }"#;

const SCRIPT: &str = "
    ENTRY(_start)
    size = 16K;
    MEMORY { FLASH (rx) : ORIGIN = 0x8000, LENGTH = size / 2  /* half */
             RAM (rwx) : ORIGIN = 0x20000, LENGTH = size
             FAST : ORIGIN = ORIGIN(RAM) + LENGTH(RAM), LENGTH = 0x100 }
    SECTIONS {
      .text : { *(.text*) } >FLASH
      .rodata : { *(.rodata* .srodata*) } >FLASH
      .data : { *(.data* .sdata*) } >RAM AT>FLASH
      .bss : { *(.bss* .sbss*) } >RAM
      .heap (NOLOAD) : { . += 300; } >RAM
      .fast (NOLOAD) : { *(.fast) } >FAST
      /DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
    }";

/// From the table of `--print-memory-usage`. It has none of the empty regions.
fn usage(said: &str) -> BTreeMap<String, i64> {
    let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, used, unit @ ("B" | "KB"), _, _, share] if share.ends_with('%') => Some((
            name.trim_end_matches(':').to_owned(),
            used.parse::<i64>().ok()? << if unit == "B" { 0 } else { 10 },
        )),
        _ => None,
    };
    let used = BTreeMap::from_iter(said.lines().filter_map(row).filter(|it| it.1 > 0));
    assert!(used.len() > 1, "{said}");
    used
}

#[test]
fn regions_are_as_full_as_the_linker_says() {
    let own = "-nostdlib -T script.ld";
    let compilers = [
        (ARM, format!("-mcpu=cortex-m4 {own}")),
        (RISC_V, format!("-march=rv32imac -mabi=ilp32 {own}")),
        ("avr-gcc", "-mmcu=atmega328p".into()),
    ];
    for (compiler, target) in compilers.iter().filter(|it| have(it.0)) {
        let program = if *compiler == "avr-gcc" {
            &PROGRAM.replace("\".fast\"", "\".eeprom\"").replace("section(\".data.code\"), ", "")
        } else {
            PROGRAM
        };
        let tree = Tree::new(&[("a.c", program), ("script.ld", SCRIPT)]);
        for options in [
            "-O0",
            "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections",
            "-O2 -flto",
            "-Os -s",
        ] {
            let link = format!("{compiler} {target} {options} -w -frandom-seed=1 a.c");
            let used = usage(
                &tree.run(&format!("{link} -Wl,--print-memory-usage,-Map=plain.map -o plain")),
            );
            tree.run(&format!("dropstat run -o r -- {link} -o ours; cmp plain ours"));
            for input in ["r", "plain"] {
                assert_eq!(tree.bytes(input, "image", "region"), used, "{link}: {input}");
            }
        }
    }
}

#[test]
fn lld_gets_its_regions_from_the_script() {
    if have(ARM) && have("ld.lld-19") {
        let tree = Tree::new(&[("a.c", PROGRAM), ("script.ld", SCRIPT)]);
        let link = "ld.lld-19 -T script.ld a.o";
        let used = usage(&tree.run(&format!(
            "{ARM} -w -mcpu=cortex-m4 -Os -c a.c; {link} --print-memory-usage -o plain"
        )));
        tree.run(&format!("dropstat run -o r -- {link} -o ours; cmp plain ours"));
        assert_eq!(tree.bytes("r", "image", "region"), used);
        tree.expect("dropstat summary r", 0, &["of 8,192", "of 256"]);
        // A part of a region does not say how full that is.
        let report = "dropstat report r --measure image --by region";
        tree.expect(report, 0, &["capacity"]);
        assert!(!tree.run(&format!("{report} --where section=text")).contains("capacity"));
    }
}

#[test]
fn an_ordinary_program_has_what_is_loaded_and_what_is_zeroed() {
    let tree = Tree::new(&[(
        "a.c",
        "__thread int own[5]; int big[9000] = {1}, zero[700]; int main(int n) { return big[n] + zero[n] + own[n]; }",
    )]);
    for linker in ["bfd", "gold", "lld", "mold"].into_iter().filter(|it| have(&format!("ld.{it}")))
    {
        let link = format!("gcc -w -fuse-ld={linker} a.o");
        tree.run(&format!(
            "gcc -w -c a.c; {link} -o plain; dropstat run -o r -- {link} -o ours; cmp plain ours"
        ));
        let said = tree.run("size ours | tail -n 1");
        let sizes =
            Vec::from_iter(said.split_whitespace().take(3).map(|it| it.parse::<i64>().unwrap()));
        let expected =
            BTreeMap::from([("loaded".into(), sizes[0] + sizes[1]), ("zeroed".into(), sizes[2])]);
        for input in ["r", "ours"] {
            assert_eq!(tree.bytes(input, "image", "region"), expected, "{linker}: {input}");
        }
        assert_eq!(tree.bytes("r", "image", "object,function")["a.o/big"], 36_000, "{linker}");
    }
}

#[test]
fn the_users_own_map_and_listing_are_as_without_us() {
    let tree = Tree::new(&[("a.c", "int main(void) { return 0; }")]);
    for option in ["-Map=own.map", "-Map,own.map", "--cref", "-M"] {
        let link = format!("gcc a.o -Wl,{option} -o program");
        tree.run(&format!(
            "gcc -c a.c; : >own.map; {link} >plain; cat own.map >>plain; : >own.map
             dropstat run -o r -- {link} >ours; cat own.map >>ours; test -s plain; cmp plain ours"
        ));
        assert!(tree.bytes("r", "image", "function")["main"] > 0, "{option}");
    }
}

#[test]
fn an_overflow_is_explained() {
    let linkers = [("arm-none-eabi-ld", "overflowed by "), ("ld.lld", "overflowed by ")];
    for (linker, before) in linkers.into_iter().filter(|it| have(ARM) && have(it.0)) {
        let tree = Tree::new(&[
            (
                "a.c",
                &format!("{PROGRAM} static const char font[SIZE] __attribute__((used)) = {{1}};"),
            ),
            ("script.ld", SCRIPT),
        ]);
        let build = |folder, size| {
            format!(
                "dropstat run -o {folder} -- sh -c '{ARM} -w -mcpu=cortex-m4 -Os -DSIZE={size} -c a.c; {linker} -T script.ld a.o -o fw'"
            )
        };
        tree.run(&build("old", 100));
        let (status, said) = tree.attempt(&build("new", 8500));
        let stated = said
            .split(before)
            .skip(1)
            .filter_map(|rest| rest.split(' ').next()?.parse::<u32>().ok())
            .max();
        let overflow = format!("overflows its 8,192 by {};", stated.unwrap());
        assert!(status == 1 && said.contains(&overflow), "{said}");
        tree.expect(
            "dropstat summary old new | grep -e overflows -e font",
            0,
            &[&overflow, "up 8,400 bytes", "font: FLASH"],
        );
    }
}

#[test]
fn a_program_counts_once_as_its_last_link_left_it() {
    let tree = Tree::new(&[("a.c", "char table[SIZE] = {1}; int main(void) { return 0; }")]);
    tree.run("dropstat run -o r -- sh -c 'gcc -DSIZE=10 a.c -o p; gcc -DSIZE=20 a.c -o p; strip p; gcc -r -DSIZE=5 a.c -o part.o'");
    assert_eq!(
        tree.bytes("r --function table", "image", "program,unit,object"),
        BTreeMap::from([("p/a.c/a.o".into(), 20)])
    );
    tree.run("dropstat run -o r --update -- gcc -DSIZE=30 a.c -o p");
    assert_eq!(tree.bytes("r", "image", "function")["table"], 30);
}

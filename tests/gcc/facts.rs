//! What a file says of the process that made it: its compiler, its memory and its time.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::common::{Run, command, lua_sources};
use crate::compiler::{With, small_source, targets};
use crate::files::{File, file, files, units};
use crate::tree::Tree;

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos() as i64
}

fn span(file: &File) -> [i64; 2] {
    ["start", "end"].map(|name| file.facts[name].parse().unwrap())
}

#[test]
fn the_compiler_is_what_its_driver_says() {
    for compiler in targets() {
        let ask = |options: &[&str]| command(&compiler.driver).args(options).text();
        let before = now();
        let ours = compiler.object(With::Recording, &small_source(), &[]);
        let compile = file(ours.recording.path(), "gcc");
        assert_eq!(compile.facts["compiler"], "GCC");
        assert_eq!(compile.facts["version"], ask(&["-dumpfullversion"]).trim());
        assert_eq!(compile.facts["target"], ask(&["-dumpmachine"]).trim());
        assert!([&[before][..], &span(&compile), &[now()]].concat().is_sorted());
    }
}

#[test]
fn options_and_outputs_are_the_same_in_any_folder() {
    let options = "-O1 -fno-inline -D NDEBUG -DHERE=$PWD --param max-unroll-times=2 -g -Wall -I$PWD \
        -ffile-prefix-map=$PWD=. -frandom-seed=$PWD -fdiagnostics-color -MD -MF $PWD/a.d";
    let [first, second] = [(); 2].map(|()| {
        let tree = Tree::new(&[("src/a.c", ""), ("obj/keep", "")]);
        let build = format!(
            "gcc {options} -c src/a.c -o $PWD/obj/pic.o; gcc -c src/a.c; gcc -shared src/a.c -oa.so"
        );
        let recording = tree.record(&format!("run sh -c '{build}'"));
        for host in ["gcc", "as"] {
            let files = files(&recording, host);
            let outputs: Vec<_> = files.iter().map(|file| &file.facts["output"]).collect();
            assert_eq!(outputs, ["a.o", "a.so", "obj/pic.o"]);
            assert_eq!(Path::new(&files[0].facts["root"]), tree.path("").canonicalize().unwrap());
        }
        files(&recording, "gcc")[2].facts["options"].clone()
    });
    assert_eq!(first, second);
    let recorded: Vec<_> = first.split(' ').collect();
    for option in ["-O1", "-fno-inline", "-DNDEBUG", "-DHERE=PATH", "--param=max-unroll-times=2"] {
        assert!(recorded.contains(&option), "{option} in {first}");
    }
    assert!(["-g", "-W", "-I", "-M", "color"].iter().all(|it| !first.contains(it)), "{first}");
}

#[test]
fn memory_is_the_compilers_own_peak() {
    const MEBIBYTE: i64 = 1 << 20;
    // The compiler reads a whole file into memory.
    let tree = Tree::new(&[("a.c", "")]);
    tree.shell("head -c 64M /dev/zero | tr '\\0' ' ' | cat - a.c >large.c");
    let peak = |script| file(&tree.record(script), "gcc").measures["memory"][0].1;
    let small = peak("run gcc -c a.c");
    let large = peak("run gcc -c large.c");
    assert!((56..72).contains(&((large - small) / MEBIBYTE)), "{small}, then {large}");
    let after_a_hog = peak(r#"run gcc -c a.c -wrapper 'sh,-c,hog=$(cat large.c); exec "$0" "$@"'"#);
    assert!((after_a_hog - small).abs() < 8 * MEBIBYTE, "{small}, then {after_a_hog}");
}

#[test]
fn the_assembler_and_the_linker_record_their_own_time() {
    let tree = Tree::new(&[("out/keep", "")]);
    let source = lua_sources().join("lparser.c");
    let link = format!("gcc -O2 -flto -shared -fPIC {source:?} -o out/lib.so");
    let recording = tree.record(&format!("run --root . {link}"));
    assert_eq!(units(&recording, "ld"), ["out/lib.so"]);
    let (linker, partition) = (file(&recording, "ld"), files(&recording, "as").remove(1));
    assert_eq!(
        (&*partition.unit, &*partition.facts["output"]),
        ("out/lib.so.ltrans0", "out/lib.so")
    );
    for (file, phase) in [(&linker, "link"), (&partition, "assemble")] {
        let [(keys, nanoseconds)] = &file.measures["cpu"][..] else { panic!("{file:?}") };
        assert!(keys[0] == phase && *nanoseconds > 0, "{file:?}");
    }
    // The linker waits while the partition is compiled, and that time is not its own.
    let compile = files(&recording, "gcc").remove(1);
    let [[start, end], [inner_start, inner_end]] = [&linker, &compile].map(span);
    assert!([start, inner_start, inner_end, end].is_sorted());
    assert!(linker.measures["cpu"][0].1 < (end - start) - (inner_end - inner_start));
}

//! ELF files and archives, against `nm -S`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::Desk;
use crate::common::{self, Run};

const SHARED: &str = "inline __attribute__((noinline)) int twice(int a) { return a * a + 1; }\n";

/// Two objects that share an inline function.
fn objects() -> Option<Desk> {
    let desk = common::have("g++").then(Desk::new)?;
    desk.put(
        "a.cc",
        format!("{SHARED}int table[300] = {{1}}; int f(int a) {{ return twice(a); }}"),
    );
    desk.put(
        "b.cc",
        format!("{SHARED}int f(int); int main(int n, char**) {{ return twice(f(n)); }}"),
    );
    shell(&desk, "g++ -O2 -c a.cc b.cc");
    Some(desk)
}

fn shell(desk: &Desk, script: &str) -> String {
    common::command("sh").args(["-ec", script]).current_dir(desk.path(".")).text()
}

fn by_nm(desk: &Desk, files: &str) -> BTreeMap<String, i64> {
    let sized = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [_, bytes, _, name] => Some((name.into(), i64::from_str_radix(bytes, 16).ok()?)),
        _ => None,
    };
    shell(desk, &format!("nm -SC --defined-only {files}")).lines().filter_map(sized).collect()
}

fn sizes(desk: &Desk, path: &str) -> BTreeMap<String, i64> {
    let rows = desk.json(&format!("report {path} --measure size"));
    let rows = rows
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| !row["function"].as_str().unwrap().starts_with('['));
    rows.map(|row| (row["function"].as_str().unwrap().into(), row["bytes"].as_i64().unwrap()))
        .collect()
}

#[test]
fn objects_and_archives_count_a_shared_function_once() {
    let Some(desk) = objects() else { return };
    let expected = by_nm(&desk, "a.o b.o");
    assert_eq!(expected["table"], 1200);
    shell(
        &desk,
        "mkdir lib .libs; cp a.o .libs; ar rc lib/all.a a.o b.o; ar rcT lib/thin.a a.o b.o",
    );
    for path in [".", "a.o b.o", "lib/all.a", "lib/thin.a"] {
        assert_eq!(sizes(&desk, path), expected, "{path}");
    }
    assert!(says_what(&desk, "lib/all.a").contains("before linking"));
    shell(&desk, "ar r lib/all.a a.cc; rm b.o");
    desk.run("report lib/all.a --measure size")
        .ends(0)
        .says("not ELF files are left out (1, such as a.cc)");
    desk.run("report lib/thin.a --measure size").ends(2).says("its member ../b.o: No such file");
}

#[test]
fn archives_are_read_however_they_nest_and_name_their_members() {
    let Some(desk) = objects() else { return };
    let expected = by_nm(&desk, "a.o b.o");
    shell(
        &desk,
        "mkdir lib; mv a.o 'an object with a long name.o'; : > none.cc; g++ -c none.cc
        ar rc lib/inner.a none.o an*.o; ar rcT lib/flat.a an*.o
        ar rcT thin-of-plain.a lib/inner.a b.o; ar rcT thin-of-thin.a b.o lib/flat.a
        ar rc plain-of-plain.a b.o lib/inner.a; ar rc --record-libdeps=-lm noted.a an*.o b.o",
    );
    let mut paths = vec!["thin-of-plain.a", "thin-of-thin.a", "plain-of-plain.a", "noted.a"];
    if common::have("llvm-ar") {
        shell(&desk, "llvm-ar rc --format=bsd bsd.a an*.o b.o; llvm-ar rcT llvm.a lib/inner.a b.o");
        paths.extend(["bsd.a", "llvm.a"]);
    }
    for path in paths {
        assert_eq!(sizes(&desk, path), expected, "{path}");
        assert!(!says_what(&desk, path).contains("left out"), "{path}");
    }
    let units = desk.rows("report thin-of-plain.a --measure size --by unit");
    assert!(units[0].starts_with("thin-of-plain.a(lib/inner.a(an object with a long name.o)),"));
    shell(&desk, "ar rcT circle.a b.o; cp circle.a b.o");
    desk.run("report circle.a --measure size").ends(2).says("nested too deeply");
}

#[test]
fn a_very_long_symbol_is_read_from_an_object_and_in_the_assembler() {
    let Some(desk) = objects() else { return };
    let name = "long".repeat(2000);
    desk.put("c.cc", format!("inline int {name}() {{ return 1; }} auto p = {name};"));
    desk.run("run -o recording -- g++ -c c.cc").ends(0);
    let expected = BTreeSet::from_iter(by_nm(&desk, "c.o").into_values());
    for path in ["c.o", "recording"] {
        assert_eq!(BTreeSet::from_iter(sizes(&desk, path).into_values()), expected, "{path}");
    }
}

#[test]
fn a_model_is_not_taken_for_an_object() {
    let Some(desk) = objects() else { return };
    let expected = by_nm(&desk, "a.o b.o");
    shell(&desk, "mv b.o b.obj; echo 'v 0.0 1.0 0.0' > teapot.obj");
    assert_eq!(sizes(&desk, "."), expected);
}

#[test]
fn an_object_with_nothing_in_it_is_not_taken_for_stripped() {
    let Some(desk) = objects() else { return };
    // Distributions strip their archives so, which takes an empty member's whole symbol table.
    shell(&desk, ": > none.cc; g++ -fcf-protection -c none.cc; strip -g none.o");
    assert_eq!(sizes(&desk, "a.o none.o"), by_nm(&desk, "a.o"));
}

fn says_what(desk: &Desk, path: &str) -> String {
    let answer = desk.run(&format!("report {path} --measure size")).ends(0);
    answer.stdout + &answer.stderr
}

#[test]
fn two_linked_files_diff_by_function() {
    let Some(desk) = objects() else { return };
    shell(&desk, "g++ a.o b.o -o old.elf; sed -i s/300/400/ a.cc; g++ -O2 a.cc b.o -o new.elf");
    let ours = sizes(&desk, "old.elf");
    assert!(by_nm(&desk, "old.elf").iter().all(|(name, bytes)| ours[name] == *bytes), "{ours:?}");
    assert!(says_what(&desk, "old.elf").contains("a linked file"));
    let rows = desk.rows("diff old.elf new.elf --measure size");
    assert!(
        rows.iter().filter(|it| !it.starts_with('[')).count() == 1
            && rows[0].starts_with("table,1200,1600,"),
        "{rows:?}"
    );
    desk.run("diff old.elf new.elf --measure size --fail-on size/function:up:399").ends(1);
    desk.run("diff old.elf new.elf --measure size --fail-on size/function:up:400").ends(0);
}

#[test]
fn a_file_without_sizes_says_why() {
    let Some(desk) = objects() else { return };
    shell(&desk, "g++ -flto -c a.cc -o slim.o; ar rcS slim.a b.o slim.o; ar rc text.a a.cc");
    desk.put("cut.o", &fs::read(desk.path("a.o")).unwrap()[..200]).put("clang.o", b"BC\xc0\xde");
    for (file, why) in [
        ("slim.o", "-ffat-lto-objects"),
        ("clang.o", "-ffat-lto-objects"),
        ("slim.a", "its member slim.o: it was compiled with -flto"),
        ("text.a", "none of its members"),
        ("cut.o", "damaged"),
    ] {
        desk.run(&format!("report {file} --measure size")).ends(2).says(why);
    }
}

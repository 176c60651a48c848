//! `dropstat try`, and the commands that `run` writes for it.

use crate::common::have;
use crate::tree::Tree;
use crate::{heavy, number, of_topic};

const SNAPSHOT: &str = "find project -printf '%p %s %T@\\n' | sort";

/// Each unit includes `api.h`, which includes `heavy.h`, and has the given code.
fn project(api: &str, units: &[&str]) -> Tree {
    let tree = Tree::new(&[
        ("project/lib/heavy.h", &(heavy("H", 5000) + "#define FAST 1\n")),
        (
            "project/lib/api.h",
            &format!("#ifndef API\n#define API\n#include \"heavy.h\"\n\n{api}\n#endif\n"),
        ),
    ]);
    for (at, code) in units.iter().enumerate() {
        tree.write(&format!("project/u{at}.cc"), &format!("#include \"lib/api.h\"\n\n{code}\n"));
    }
    tree
}

fn record(tree: &Tree, compile: &str) {
    tree.run(&format!("cd project; dropstat run -o ../recording --commands ../compile_commands.json -- sh -c 'for it in *.cc; do {compile} -c \"$it\"; done'"));
}

/// Applies the patch, checks that the objects stay the same, and returns the patch.
fn try_and_apply(tree: &Tree, compile: &str) -> String {
    record(tree, compile);
    let before = tree.run(SNAPSHOT);
    tree.expect(
        "dropstat try recording -o patch",
        0,
        &["Other configurations and platforms were not tried"],
    );
    assert_eq!(tree.run(SNAPSHOT), before);
    let code = "objdump -drs *.o";
    let old = tree.run(&format!("cd project; {code}"));
    assert_eq!(tree.run(&format!("cd project; patch -sp1 <../patch; for it in *.cc; do {compile} -c \"$it\"; done; {code}")), old);
    tree.read("patch")
}

#[test]
fn a_line_moves_to_the_sources_that_need_it() {
    let units = [
        "int a() { return f(); }",
        "int b() { return 1; }",
        "int c() { return 2; }",
        "int d() { return sizeof(H9); }",
        "#ifdef FAST\nint e() { return 1; }\n#else\nint e() { return 2; }\n#endif",
        "int g() { return __LINE__; }",
    ];
    for compiler in ["g++ -MMD -O1 -fstack-usage -fdump-tree-original=dump.txt", "clang++ -MD -O2"]
        .into_iter()
        .filter(|it| have(it.split(' ').next().unwrap()))
    {
        let tree = project("int f();", &units);
        let patch = try_and_apply(&tree, compiler);
        assert!(!tree.read("project/lib/api.h").contains("heavy.h"), "{patch}");
        let has_line = Vec::from_iter((0..6).map(|it| {
            tree.read(&format!("project/u{it}.cc")).contains("#include \"lib/heavy.h\"")
        }));
        assert_eq!(has_line, [false, false, false, true, true, false], "{patch}");
    }
}

#[test]
fn a_line_stays_if_its_header_would_change_or_no_longer_compile_alone() {
    let changes = project(
        "#ifdef FAST\nenum { SPEED = 2 };\n#else\nenum { SPEED = 1 };\n#endif",
        &["int a() { return SPEED; }", "int b = SPEED;"],
    );
    assert_eq!(try_and_apply(&changes, "g++"), "");
    let needs = project(
        "inline int size() { return sizeof(H1); }",
        &["int a = size();", "int b = size();"],
    );
    needs.run("sed -i '1i#include \"lib/heavy.h\"' project/u0.cc");
    try_and_apply(&needs, "g++");
    needs.run("g++ -fsyntax-only -x c++ project/lib/api.h");
}

#[test]
fn lines_that_save_together_give_way_to_a_forwarding_header() {
    let header = |name: &str| {
        format!(
            "#pragma once\r\n#include <iostream>\r\nstruct {name};\r\nstd::ostream &operator<<(std::ostream &, const {name} &);"
        )
    };
    let unit = "#include \"a b.h\"\n#include \"c.h\"\nint f() { return 1; }\n";
    let tree = Tree::new(&[
        ("project/a b.h", &header("A")),
        ("project/c.h", &header("C")),
        ("project/user.h", "#include \"c.h\"\nextern int x[sizeof(std::string)];\n"),
        ("project/u1.cc", unit),
        ("project/u2.cc", unit),
        ("project/u3.cc", "#include \"user.h\"\n"),
        ("project/u4.cc", "#include \"c.h\"\nvoid g() { std::cout << 1; }\n"),
    ]);
    record(&tree, "g++");
    let findings = tree.json("try recording -o patch");
    assert!(number(of_topic(&findings, "patch")[0], "saving_nanoseconds") > 0.0, "{findings:?}");
    tree.run("cd project; patch -p1 <../patch; g++ -c *.cc; g++ -fsyntax-only -x c++ *.h");
    assert_eq!(tree.read("project/a b.h"), header("A").replace("iostream", "iosfwd"));
    assert_eq!(
        tree.read("project/user.h"),
        "#include \"c.h\"\n#include <string>\nextern int x[sizeof(std::string)];\n"
    );
    assert!(tree.read("project/u4.cc").contains("<iostream>"));
}

#[test]
fn a_unit_that_the_recording_or_the_commands_lack_is_not_broken() {
    let tree = project("int f();", &["int a = f();", "int b = f();", "int c = f();"]);
    record(&tree, "g++");
    tree.run("cp compile_commands.json fewer.json; cd project; printf '#include \"lib/api.h\"\\nH1 h;' >late.cc; \
        dropstat run -o ../late --commands ../compile_commands.json -- g++ -c late.cc; cd ..; dropstat try recording -o patch");
    assert!(tree.read("patch").contains("b/late.cc"));
    tree.run("cp late/*.dropstat recording");
    tree.expect(
        "dropstat try recording --commands fewer.json -o patch",
        0,
        &["late.cc", "is no command"],
    );
    assert_eq!(tree.read("patch"), "");
}

#[test]
fn it_stops_at_its_budget_or_a_signal_with_what_it_has() {
    let tree = project("int f();", &["int a = f();", "int b = f();"]);
    record(&tree, "g++");
    tree.expect(
        "dropstat try recording -o patch --budget 1ms",
        0,
        &["its time was up", "--budget"],
    );
    // This compiler hangs once there is a patch, which is then while -g1 is tried.
    tree.write("slow-g++", "#!/bin/sh\ncase \"$*\" in *-g1*) echo $$ >\"$MARK\"; exec sleep 60; esac\nexec g++ -g \"$@\"\n");
    let script = "chmod +x slow-g++; sed -i \"s|\\\"g++\\\"|\\\"$PWD/slow-g++\\\", \\\"-g\\\"|\" compile_commands.json; mkdir temporary; \
        MARK=$PWD/mark TMPDIR=$PWD/temporary \"$DROPSTAT\" try recording -o patch -j1 & \
        while ! test -s mark && kill -0 $!; do sleep 0.05; done; kill $!; wait $!";
    tree.expect(script, 130, &["it was interrupted", "Not tried: Use -g1"]);
    assert!(tree.read("patch").contains("-#include \"heavy.h\""));
    tree.run("rmdir temporary");
}

#[test]
fn what_is_no_edit_comes_as_lines_that_the_build_system_takes() {
    let units = Vec::from_iter((0..28).map(|it| format!("int f{it}() {{ return size(); }}")));
    let tree = project(
        "inline int size() { return sizeof(H1); }",
        &Vec::from_iter(units.iter().map(|it| &**it)),
    );
    tree.write("project/CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\nfile(GLOB all *.cc)\nadd_library(p ${all})\n");
    if !have("cmake") || !have("ninja") {
        return;
    }
    tree.run("cmake -S project -B build -GNinja -DCMAKE_EXPORT_COMPILE_COMMANDS=1; cd project; dropstat run -o ../recording -- ninja -C ../build");
    let findings = tree.json("try recording --commands build/compile_commands.json -o patch");
    let change =
        of_topic(&findings, "change").into_iter().find(|it| it["kind"] == "precompile").unwrap();
    let lines = |start: &str| {
        String::from_iter(
            change["text"]
                .as_str()
                .unwrap()
                .lines()
                .filter(|it| it.starts_with(start))
                .map(|it| format!("{it}\n")),
        )
    };
    tree.write("project/pch.h", &lines("#include"));
    tree.write("more", &lines("target_"));
    tree.expect(
        "cat more >>project/CMakeLists.txt; ninja -C build -v",
        0,
        &["cmake_pch.hxx.gch", "Winvalid-pch"],
    );
}

#[test]
fn the_commands_are_the_builds_own_and_each_linker_is_tried_on_the_links() {
    let tree = Tree::new(&[("a.c", "int main(void) { return TEXT[0]; }"), ("sub/b.c", "int b;")]);
    let launcher = if have("ccache") { "ccache" } else { "" };
    tree.write("build", &format!("{launcher} gcc '-DTEXT=\"a b\"' -c a.c; echo 'int c;' >conftest.c; gcc -c conftest.c; rm conftest.*\n\
        gcc -c -x c /dev/null -o null.o\n\
        (cd sub; env -i PATH=\"$PATH\" gcc -c b.c); gcc a.o sub/b.o -Wl,-Map,map -o program"));
    // The second time, the cache has the object.
    tree.run("export CCACHE_DIR=$PWD/cache; dropstat run -- sh build; dropstat run --commands compile_commands.json -- sh build; rm map");
    let entries: serde_json::Value =
        serde_json::from_str(&tree.read("compile_commands.json")).unwrap();
    assert_eq!(entries[0]["arguments"], serde_json::json!(["gcc", "-DTEXT=\"a b\"", "-c", "a.c"]));
    assert!(
        entries[1]["directory"].as_str().unwrap().ends_with("/sub") && entries[2].is_null(),
        "{entries}"
    );
    let findings = tree.json("try -o patch");
    assert_eq!(
        (&of_topic(&findings, "change")[0]["kind"], tree.path("map").exists()),
        (&"linker".into(), false)
    );
    tree.write("compile_commands.json", "[{");
    tree.expect("dropstat try -o patch", 2, &["cannot read the commands in compile_commands.json"]);
    tree.expect("dropstat run --commands compile_commands.json -- true", 2, &["line 1"]);
}

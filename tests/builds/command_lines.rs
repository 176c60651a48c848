//! Each tool's command line is read by that tool's own rules, and a namesake is no tool.

use crate::common::Run;
use crate::project::Project;

#[test]
fn the_drivers_options_neither_swallow_the_output_nor_pass_for_it() {
    let project = Project::new();
    project.source("a.c", "a");
    for option in ["-MD", "-MMD", "--write-dependencies", "-Xlinker -ox", "-z -ox", "-MD -MT -ox"] {
        let compile = |output| format!("gcc -O2 -c {option} -o {output} {option} a.c");
        project.run(&format!("{} && {}", compile("one.o"), compile("two.o"))).succeed();
        project.run_with(["--update", "--", "sh", "-c", &compile("one.o")]).succeed();
        assert_eq!(project.units()["a.c"], 2 * project.own_total("-O2 a.c"), "{option}");
    }
}

#[test]
fn the_assembler_and_the_linker_have_options_of_their_own() {
    let project = Project::new();
    project.write("s.s", ".globl _start\n_start: .byte 0\n");
    project.run("as -D -o s.o -J s.s && ld -x -o prog -e _start -soname -ox s.o").succeed();
    assert_eq!(project.timed_units(), ["prog", "s.s"]);
    project.run("as -J s.s -o s.o && ld --output=prog -orphan-handling=place s.o").succeed();
    assert_eq!(project.timed_units(), ["prog", "s.s"]);
}

#[test]
fn a_tool_is_known_by_what_it_is() {
    let project = Project::new();
    project.write("s.s", ".globl _start\n_start: .byte 0\n").source("a.c", "a");
    project.write(
        "touch.c",
        "#include <stdio.h>\nint main(int n, char **v) { fopen(v[n - 1], \"w\"); }",
    );
    let strangers = ["foo-as", "git-ld", "as", "ld", "x-cc", "gcc-ar"];
    let mut script = String::from("mkdir bin && gcc touch.c -o touch");
    strangers.iter().for_each(|name| script += &format!(" && cp touch bin/{name}"));
    script += " && ln -s $(which as) my-as-2.40 && ln -s $(which ld.bfd) my-ld.bfd.real";
    project.plain(&script).succeed();
    let calls = strangers.map(|name| format!("env bin/{name} s.s -c a.c -o {name}.out"));
    let real = "./my-as-2.40 s.s -o s.o && ./my-ld.bfd.real s.o -o prog";
    project.run(&format!("{} && {real}", calls.join(" && "))).succeed();
    assert_eq!(project.timed_units(), ["prog", "s.s"]);
    assert_eq!(project.files_of("as").len(), 1);
    project.assert_missing(&[], "");
}

//! What a program compiles through libgccjit.

use std::fs;

use crate::common::{self, Run, command, rows, shared_library, source};
use crate::project::Project;

fn with_program(linking: &[&str]) -> Option<Project> {
    let project = Project::new();
    let mut gcc = command("gcc");
    gcc.current_dir(project.path(""))
        .arg(source("c-tests/gcc/jit.c"))
        .args(["-pthread", "-o", "jit"])
        .args(linking);
    let is_built = gcc.output().unwrap().status.success();
    if !is_built {
        common::skip("libgccjit is not installed");
    }
    is_built.then_some(project)
}

#[test]
fn its_counts_sizes_and_time_have_names_that_repeat() {
    for linking in [&["-lgccjit"][..], &["-Wl,-z,now", "-lgccjit"], &["-DOPENED"]] {
        let Some(project) = with_program(linking) else { return };
        let answer = project.plain("./jit own.statistics").text();
        let object = fs::read(project.path("sum.o")).unwrap();
        let own = rows(&project.path("own.statistics"), "count", "function,pass,counter");
        let bytes = project.plain("nm -S --radix=d sum.o | awk '{ printf \"%d\", $2 }'").text();
        assert!(own.len() > 3, "{own:?}");

        assert_eq!(project.run("./jit").text(), answer);
        assert_eq!(fs::read(project.path("sum.o")).unwrap(), object);
        let recording = project.recording();
        let ours = project
            .plain("$DROPSTAT report --unit sum.o --by function,pass,counter --format csv")
            .text();
        assert_eq!(ours.lines().count(), own.len() + 1);
        assert_eq!(
            rows(&recording, "count", "unit")[1].split(' ').nth(1),
            rows(&project.path("own.statistics"), "count", "unit")[0].rsplit(' ').next()
        );
        // One context is compiled twice in memory, the second time on another thread.
        let twice = 2 * bytes.parse::<u32>().unwrap();
        assert_eq!(
            crate::common::symbol_sizes(&recording, "unit,function"),
            [format!("<jit>/jit/sum {twice}"), format!("sum.o/sum {bytes}")]
        );
        let phases: Vec<_> = rows(&recording, "cpu", "unit,phase")
            .iter()
            .map(|row| row.rsplit_once(' ').unwrap().0.to_owned())
            .collect();
        assert_eq!(
            phases,
            [
                "<jit>/jit/assemble",
                "<jit>/jit/compile in libgccjit",
                "<jit>/jit/link",
                "sum.o/assemble",
                "sum.o/compile in libgccjit"
            ]
        );
        project.assert_missing(&[], "");
        project.plain("$DROPSTAT run -o again -- ./jit && $DROPSTAT diff dropstat.out again --fail-on size:any:0 --fail-on '*:*:any:0'").succeed();
    }
}

#[test]
fn the_programs_own_dump_is_left_to_it() {
    let Some(project) = with_program(&["-lgccjit"]) else { return };
    let [plain, recorded] =
        [project.plain("./jit own.statistics"), project.run("./jit own.statistics")].map(
            |mut program| {
                let _ = fs::remove_file(project.path("own.statistics"));
                program.succeed();
                fs::read(project.path("own.statistics")).unwrap()
            },
        );
    assert_eq!(plain, recorded);
    let gate = project
        .plain("$DROPSTAT diff dropstat.out dropstat.out --fail-on '*:*:any:0'")
        .output()
        .unwrap();
    assert_eq!(gate.status.code(), Some(2));
}

#[test]
fn a_preload_of_the_library_records_it_too() {
    let Some(project) = with_program(&["-lgccjit"]) else { return };
    project
        .plain("./jit")
        .env("LD_PRELOAD", shared_library())
        .env("DROPSTAT_DIR", project.recording())
        .succeed();
    assert_eq!(project.unit_names(), ["<jit>/jit", "sum.o"]);
}

//! A compile that never ends leaves where it was and what it had spent.

use crate::common::statistically;
use crate::compiler::natives;
use crate::project::{Project, TREE, cplusplus_compilers, tangle};

/// The kernel sends SIGKILL after a second of CPU time, however busy the machine is.
fn kill(project: &Project, arguments: &str) -> String {
    let run = project.recorded(&format!("ulimit -t 1; $CC -S {arguments}")).output().unwrap();
    assert!(!run.status.success(), "{run:?}");
    let spent = project.by("phase").total();
    assert!((0.7..1.2).contains(&spent), "{spent}");
    String::from_utf8(project.report(&["--measure", "cpu"]).stderr).unwrap()
}

#[test]
fn one_that_is_killed_in_an_instantiation() {
    let main = format!("{TREE}int endless = sizeof(Tree<29, 1>);\n");
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.cc", &main)]);
            let said = kill(&project, "main.cc");
            assert!(said.contains("within Tree<29, 1>, from main.cc:3"), "{said}");
            assert!(project.by("template").seconds("Tree<29, 1>") > 0.5);
        });
    }
}

#[test]
fn one_that_is_killed_in_the_optimiser() {
    statistically(|| {
        let project = Project::new(natives().next().unwrap(), &[("main.c", &tangle("hog", 6000))]);
        let said = kill(&project, "-O2 main.c");
        assert!(said.contains("main.c") && said.contains("hog"), "{said}");
        project.by("function").assert_first("hog");
    });
}

#[test]
fn one_that_runs_out_of_memory() {
    statistically(|| {
        let main = format!("{TREE}int endless = sizeof(Tree<29, 1>);\n");
        let project = Project::new(cplusplus_compilers().next().unwrap(), &[("main.cc", &main)]);
        let run = project.recorded("ulimit -v 200000; $CC -S main.cc").output().unwrap();
        assert!(String::from_utf8_lossy(&run.stderr).contains("memory"), "{run:?}");
        assert!(project.by("template").seconds("Tree<29, 1>") > 0.0);
    });
}

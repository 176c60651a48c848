//! Recording remarks changes nothing that the compiler makes.

use std::fs;

use crate::common::lua_sources;
use crate::oracle::{LOOPS, SHAPES};
use crate::project::{Project, compilers};

#[test]
fn objects_are_the_same() {
    let project = Project::new(&[("loops.c", LOOPS), ("shapes.cc", SHAPES)]);
    let lua = format!("-O2 -g {}", lua_sources().join("lfunc.c").display());
    for compiler in compilers() {
        for input in ["-O3 -g loops.c", "-O0 -g loops.c", "-O3 -g shapes.cc", "-O3 shapes.cc", &lua]
        {
            project.run(&compiler.driver, &format!("-c {input} -o plain.o"));
            project.record("out", &compiler.driver, &format!("-c {input} -o recorded.o"));
            assert!(!project.rows("out").is_empty());
            let [plain, recorded] =
                ["plain.o", "recorded.o"].map(|it| fs::read(project.path(it)).unwrap());
            assert!(plain == recorded, "{} {input}", compiler.driver);
        }
    }
}

#[test]
fn the_users_own_remarks_are_the_same_and_leave_ours_alone() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    // GCC prints addresses, which differ from run to run.
    let steady = |text: String| {
        let parts =
            text.split("0x").map(|it| it.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
        parts.collect::<String>()
    };
    let take = |name: &str| {
        let text = if name.ends_with(".gz") {
            project.run("gzip", &format!("-dc {name}"))
        } else {
            project.read(name)
        };
        fs::remove_file(project.path(name)).unwrap();
        steady(text)
    };
    for compiler in compilers() {
        project.record("alone", &compiler.driver, "-O3 -g -c loops.c");
        let alone = project.rows("alone");
        for (option, file) in [
            ("-fopt-info-all-internals=log", "log"),
            ("-fopt-info-vec-missed=log", "log"),
            ("-fdump-tree-vect-details=log", "log"),
            ("-fsave-optimization-record", "loops.c.opt-record.json.gz"),
        ] {
            let arguments = format!("-O3 -g -c loops.c {option}");
            project.run(&compiler.driver, &arguments);
            let plain = take(file);
            project.record("out", &compiler.driver, &arguments);
            assert!(
                plain.contains("vectorize") && plain == take(file),
                "{} {option}",
                compiler.driver
            );
            assert_eq!(project.rows("out"), alone, "{} {option}", compiler.driver);
        }
    }
}

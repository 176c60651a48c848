//! The phases add up to the whole compile, and agree with the compiler's own timers.

use std::fs;

use crate::common::{Run, dropstat};
use crate::compiler::natives;
use crate::project::{Project, SUM, TREE, cplusplus_compilers, declarations, tangle};

/// A unit with a good deal of every phase.
fn everything() -> String {
    let macros = "#define A(x) x x x x x x x x\n#define NOTHING(x)\n#define DROP(x) NOTHING(x)\n";
    let variables: String = (0..8000).map(|n| format!("d{n} v{n};\n")).collect();
    format!(
        "{TREE}{SUM}{macros}{}{}{variables}{}int a = sizeof(Tree<12, 1>); constexpr long b = slow::sum(200);",
        // Enough to outweigh the clock that `-ftime-report` reads at each token for the parser.
        "DROP(A(A(A(A(A(1))))))\n".repeat(120),
        declarations("d", 8000),
        tangle("hog", 150),
    )
}

const OPTIONS: &str = "-std=c++14 -O2 -g --param ggc-min-heapsize=8192 --param ggc-min-expand=30";

/// What the text of `-ftime-report` gives for one timer.
fn timer_seconds(report: &str, name: &str, major: u32) -> f64 {
    // Up to GCC 14 the first two columns are user and system time. Later there is only wall time.
    let columns = if major < 15 { 2 } else { 1 };
    let mut lines = report.lines().filter_map(|line| line.split_once(':'));
    let times = lines.find(|(label, _)| label.trim() == name).map_or("", |line| line.1);
    times.split(' ').filter_map(|word| word.parse::<f64>().ok()).take(columns).sum()
}

#[test]
fn the_phases_add_up_to_the_process() {
    for compiler in cplusplus_compilers() {
        // The system also counts freeing the process, so the unit is one that needs little memory.
        let project = Project::new(compiler, &[("main.cc", &tangle("hog", 500))]);
        let process = project.record("-O2 -g main.cc");
        let phases = project.by("phase");
        assert!((phases.total() / process - 1.0).abs() < 0.02, "{process} and {phases:?}");
    }
}

#[test]
fn the_phases_agree_with_the_time_report() {
    const SAME: [(&str, &[&str]); 5] = [
        ("preprocessing", &["preprocessing"]),
        ("instantiation", &["template instantiation"]),
        ("constant evaluation", &["constant expression evaluation"]),
        (
            "debug information",
            &["symout", "variable tracking", "var-tracking dataflow", "var-tracking emit"],
        ),
        ("collection", &["garbage collection"]),
    ];
    // Both sides count in ticks, and a small phase gets too few of them in one compile.
    const COMPILES: u32 = 3;
    // Before that, constant evaluation has no timer.
    for compiler in cplusplus_compilers().filter(|compiler| compiler.major >= 9) {
        let project = Project::new(compiler, &[("main.cc", &everything())]);
        let mut shares = [(0.0, 0.0); SAME.len()];
        for _ in 0..COMPILES {
            project.record(&format!("{OPTIONS} -ftime-report main.cc 2>report"));
            let report = fs::read_to_string(project.path("report")).unwrap();
            let timer = |name: &&str| timer_seconds(&report, name, compiler.major);
            let phases = project.by("phase");
            let other = phases.0.iter().find(|(name, _)| name == "other").map_or(0.0, |it| it.1);
            assert!(other < 0.05 * phases.total(), "{phases:?}");
            for ((phase, timers), (ours, theirs)) in SAME.iter().zip(&mut shares) {
                *theirs += timers.iter().map(timer).sum::<f64>() / timer(&"TOTAL");
                *ours += phases.seconds(phase) / phases.total();
            }
        }
        for ((phase, _), (ours, theirs)) in SAME.iter().zip(shares) {
            let [ours, theirs] = [ours, theirs].map(|sum| sum / f64::from(COMPILES));
            let agree = (ours - theirs).abs() < 0.03 + theirs / 3.0;
            assert!(agree, "{}, {phase}: {ours} and {theirs}", compiler.driver);
        }
    }
}

#[test]
fn the_link_time_compiler_names_functions() {
    let main = tangle("hog", 200) + "int main(int n, char **v) { return hog((int *)v, n); }";
    for compiler in natives().filter(|compiler| compiler.has("lto1")) {
        let project = Project::new(compiler, &[("main.c", &main)]);
        project.plain("$CC -O2 -fno-inline -fno-ipa-cp -fno-ipa-sra -flto -c main.c").succeed();
        project.recorded("$CC -O2 -fno-inline -flto=2 main.o").succeed();
        project.by("function").assert_first("hog");
    }
}

#[test]
fn fortran_has_phases_and_functions() {
    let body: String =
        (0..200).map(|n| format!("if (v({}) > x) x = x * {n} + v(x)\n", n % 61 + 1)).collect();
    let main = format!("subroutine hog(v, x)\ninteger v(99), x\n{body}end\n");
    for compiler in natives().filter(|compiler| compiler.has("f951")) {
        let project = Project::new(compiler, &[("main.f90", &main)]);
        project.record("-O2 main.f90");
        project.by("function").assert_first("hog_");
        assert!(project.by("phase").seconds("optimisation") > 0.0);
    }
}

#[test]
fn only_count_leaves_it_off() {
    let compiler = natives().next().unwrap();
    let project = Project::new(compiler, &[("main.c", &tangle("hog", 20))]);
    let mut run = dropstat();
    run.current_dir(project.path("")).args(["run", "--only", "count", "-o", "recording", "--"]);
    run.args([&compiler.driver, "-O2", "-c", "main.c"]).succeed();
    assert!(project.report(&[]).status.success());
    let report = project.report(&["--measure", "cpu"]);
    assert!(!String::from_utf8_lossy(&report.stdout).contains("start-up"), "{report:?}");
}

#[test]
fn an_unknown_version_says_that_the_measure_is_absent() {
    let compiler = natives().find(|compiler| compiler.major >= 10).unwrap();
    let project = Project::new(compiler, &[("main.c", "int x;")]);
    let version = project.plain("$CC -dumpfullversion").text().replace('\n', "\0");
    fs::copy(compiler.program("cc1"), project.path("cc1")).unwrap();
    let mut program = fs::read(project.path("cc1")).unwrap();
    for at in memchr::memmem::find_iter(&program, &version).collect::<Vec<_>>() {
        program[at] = b'9';
    }
    fs::write(project.path("cc1"), program).unwrap();
    project.recorded("$CC -B. -S main.c").succeed();
    let report = project.report(&["--measure", "cpu"]);
    assert!(String::from_utf8_lossy(&report.stderr).contains("GCC 7 to 16"), "{report:?}");
}

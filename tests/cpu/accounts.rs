//! The phases add up to the whole compile, and agree with the compiler's own timers.

use std::fs;

use crate::common::{Run, dropstat, statistically};
use crate::compiler::natives;
use crate::project::{Project, SUM, TREE, cplusplus_compilers, declarations, tangle};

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
        statistically(|| {
            // The system also counts freeing the process, so the unit is one that needs little memory.
            let project = Project::new(compiler, &[("main.cc", &tangle("hog", 500))]);
            let process = project.record("-O2 -g main.cc");
            let phases = project.by("phase");
            assert!((phases.total() / process - 1.0).abs() < 0.02, "{process} and {phases:?}");
        });
    }
}

/// Compiles a unit that spends much of its time in one phase, by the compiler's own timers.
#[track_caller]
fn assert_agrees(phase: &str, timers: &[&str], options: &str, main: &str) {
    const TOLERANCE: f64 = 0.1;
    // Before that, constant evaluation has no timer.
    for compiler in cplusplus_compilers().filter(|compiler| compiler.major >= 9) {
        let project = Project::new(compiler, &[("main.cc", main)]);
        statistically(|| {
            project.record(&format!("-std=c++14 {options} -ftime-report main.cc 2>report"));
            let report = fs::read_to_string(project.path("report")).unwrap();
            let timer = |name: &&str| timer_seconds(&report, name, compiler.major);
            let theirs = timers.iter().map(timer).sum::<f64>() / timer(&"TOTAL");
            assert!(theirs > 2.0 * TOLERANCE, "too little to tell from nothing: {report}");
            let phases = project.by("phase");
            assert!((phases.share(phase) - theirs).abs() < TOLERANCE, "{theirs} and {phases:?}");
            assert!(phases.share("other") < 0.05, "{phases:?}");
        });
    }
}

#[test]
fn preprocessing_agrees_with_the_time_report() {
    let macros = "#define A(x) x x x x x x x x\n#define NOTHING(x)\n#define DROP(x) NOTHING(x)\n";
    let main = macros.to_owned() + &"DROP(A(A(A(A(A(1))))))\n".repeat(250) + &tangle("hog", 100);
    assert_agrees("preprocessing", &["preprocessing"], "-O2", &main);
}

#[test]
fn instantiation_agrees_with_the_time_report() {
    let main = format!("{TREE}int a = sizeof(Tree<13, 1>);{}", tangle("hog", 100));
    assert_agrees("instantiation", &["template instantiation"], "-O2", &main);
}

#[test]
fn constant_evaluation_agrees_with_the_time_report() {
    let main = format!("{SUM}constexpr long b = slow::sum(350);{}", tangle("hog", 100));
    assert_agrees("constant evaluation", &["constant expression evaluation"], "-O2", &main);
}

#[test]
fn debug_information_agrees_with_the_time_report() {
    let values = |k| (0..50).map(|n| format!("e{k}_{n},")).collect::<String>();
    let main: String =
        (0..2000).map(|k| format!("enum E{k} {{ {} }} v{k};\n", values(k))).collect();
    assert_agrees("debug information", &["symout"], "-g -dA -fdebug-types-section", &main);
}

#[test]
fn collection_agrees_with_the_time_report() {
    let often = "--param ggc-min-heapsize=0 --param ggc-min-expand=1";
    let main: String =
        (0..300).map(|n| format!("int f{n}(int *p) {{ return p[{n}]; }}\n")).collect();
    assert_agrees("collection", &["garbage collection"], often, &main);
}

#[test]
fn declarations_alone_are_parsing() {
    for compiler in natives() {
        let project = Project::new(compiler, &[("main.c", &declarations("d", 40_000))]);
        statistically(|| {
            project.record("main.c");
            let phases = project.by("phase");
            phases.assert_first("parsing");
            assert!(
                phases.share("optimisation") + phases.share("code generation") < 0.1,
                "{phases:?}"
            );
        });
    }
}

#[test]
fn each_pass_is_in_the_phase_that_the_compiler_lists_it_under() {
    for compiler in natives() {
        let project = Project::new(compiler, &[("main.c", &tangle("hog", 300))]);
        let listed = project.plain("$CC -O2 -S -fdump-passes main.c 2>&1").text();
        let has = |kind: &str, pass: &str| {
            let mut names = listed.split_whitespace().filter_map(|it| it.strip_prefix(kind));
            names.any(|name| name.trim_end_matches(|it: char| it.is_ascii_digit()) == pass)
        };
        project.record("-O2 main.c");
        for (phase, own, other) in
            [("optimisation", "tree-", "rtl-"), ("code generation", "rtl-", "tree-")]
        {
            let passes = project.within(&format!("phase={phase}"), "pass").0;
            assert!(passes.iter().any(|(pass, _)| has(own, pass)), "{passes:?}");
            assert!(
                passes.iter().all(|(pass, _)| has(own, pass) || !has(other, pass)),
                "{passes:?}"
            );
        }
    }
}

#[test]
fn the_assembler_and_the_linker_add_up_to_their_processes() {
    let functions: String =
        (0..60_000).map(|n| format!(".globl f{n}\nf{n}: .long f{n} - .\n")).collect();
    let project = Project::new(natives().next().unwrap(), &[("many.s", &functions)]);
    for (phase, arguments) in [("assemble", "-c many.s"), ("link", "-r -nostdlib many.o -o all.o")]
    {
        statistically(|| {
            let process = project.record_any(arguments);
            let ours = project.by("phase").seconds(phase);
            assert!((0.8..=1.0).contains(&(ours / process)), "{phase}: {ours} of {process}");
        });
    }
}

#[test]
fn the_link_time_compiler_names_functions() {
    let main = tangle("hog", 200) + "int main(int n, char **v) { return hog((int *)v, n); }";
    for compiler in natives().filter(|compiler| compiler.has("lto1")) {
        statistically(|| {
            let project = Project::new(compiler, &[("main.c", &main)]);
            project.plain("$CC -O2 -fno-inline -fno-ipa-cp -fno-ipa-sra -flto -c main.c").succeed();
            project.recorded("$CC -O2 -fno-inline -flto=2 main.o").succeed();
            project.by("function").assert_first("hog");
        });
    }
}

#[test]
fn fortran_has_phases_and_functions() {
    let body: String =
        (0..200).map(|n| format!("if (v({}) > x) x = x * {n} + v(x)\n", n % 61 + 1)).collect();
    let main = format!("subroutine hog(v, x)\ninteger v(99), x\n{body}end\n");
    for compiler in natives().filter(|compiler| compiler.has("f951")) {
        statistically(|| {
            let project = Project::new(compiler, &[("main.f90", &main)]);
            project.record("-O2 main.f90");
            project.by("function").assert_first("hog_");
            assert!(project.by("phase").seconds("optimisation") > 0.0);
        });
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
    let has_cpu = || {
        let report = project.report(&["--measure", "cpu"]);
        String::from_utf8_lossy(&report.stdout).contains("start-up")
    };
    assert!(!has_cpu());
    project.record("-O2 main.c");
    assert!(has_cpu());
}

/// Records a compile by a copy of cc1 whose version has been changed in place.
fn with_version(change: impl Fn(&mut [u8])) -> Project {
    let compiler = natives().find(|compiler| compiler.major >= 10).unwrap();
    let project = Project::new(compiler, &[("main.c", &tangle("hog", 100))]);
    let version = project.plain("$CC -dumpfullversion").text().replace('\n', "\0");
    fs::copy(compiler.program("cc1"), project.path("cc1")).unwrap();
    let mut program = fs::read(project.path("cc1")).unwrap();
    for at in memchr::memmem::find_iter(&program, &version).collect::<Vec<_>>() {
        change(&mut program[at..at + version.len() - 1]);
    }
    fs::write(project.path("cc1"), program).unwrap();
    project.recorded("$CC -B. -O2 -S main.c").succeed();
    project
}

#[test]
fn an_unknown_version_says_that_the_measure_is_absent() {
    let report = with_version(|version| version[0] = b'9').report(&["--measure", "cpu"]);
    assert!(String::from_utf8_lossy(&report.stderr).contains("GCC 7 to 16"), "{report:?}");
}

#[test]
fn a_version_may_have_a_vendors_suffix() {
    with_version(|version| version[2..6].copy_from_slice(b"-win"))
        .by("function")
        .assert_first("hog");
}

#[test]
fn names_of_any_length_and_number_are_kept() {
    let long = "x".repeat(1 << 17);
    let functions: String = (0..60).map(|n| tangle(&format!("f{n}{long}"), 20)).collect();
    let template =
        format!("{TREE}template <int N> struct {0} {{ Tree<11, N> t; }}; {0}<1> it;", &long[..500]);
    let compiler = cplusplus_compilers().next().unwrap();
    let project = Project::new(compiler, &[("many.c", &functions), ("one.cc", &template)]);
    project.record("-O2 many.c");
    let named = project.within("phase=code generation", "function").total();
    assert!(named > 0.8 * project.by("phase").seconds("code generation"), "{named}");
    project.record("one.cc");
    project.by("template").seconds(&format!("{}<...>", &long[..500]));
}

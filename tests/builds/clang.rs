//! A stock clang is recorded as GCC is, and does nothing differently for it.

use std::collections::BTreeMap;
use std::fs;

use crate::common::{Run, entries, have, rows, statistically};
use crate::project::{Project, assert_says, stderr};

const LOOPS: &str = "static int square(int x) { return x * x; }
void squares(int *restrict to, int *restrict from, int n) {
    for (int i = 0; i < n; i++)
        to[i] = square(from[i]);
}
int elsewhere(char *);
int frame(int n) { char fixed[300]; return elsewhere(fixed) + n; }
int growing(int n) { char some[n]; return elsewhere(some) + 1; }
const char table[1000] = {1};
";

/// The oldest and the newest that Debian 12 has, or those in `DROPSTAT_TEST_CLANGS`.
fn each_clang(test: impl Fn(&Project, &str)) {
    let clangs = std::env::var("DROPSTAT_TEST_CLANGS").unwrap_or("clang-14 clang-19".into());
    for clang in clangs.split(' ').filter(|clang| have(clang)) {
        let project = Project::new();
        project
            .write("loops.c", LOOPS)
            .write("main.c", "int main(void) {} int elsewhere(char *p) { return *p; }");
        test(&project, clang);
    }
}

/// Every file of the project but the recording.
fn files(project: &Project) -> BTreeMap<String, Vec<u8>> {
    let files = entries(&project.path("")).into_iter().filter(|path| path.is_file());
    files
        .map(|path| (path.file_name().unwrap().to_str().unwrap().into(), fs::read(&path).unwrap()))
        .collect()
}

#[test]
fn its_files_messages_and_status_stay_the_same() {
    let lines = [
        "-O2 -c loops.c",
        "-O2 -g -c loops.c main.c",
        "-O2 -g -grecord-gcc-switches -frecord-command-line -c loops.c",
        "-O2 -flto=thin -c loops.c",
        "-O2 -fno-integrated-cc1 -S loops.c",
        "-E loops.c",
        "-O2 -S loops.c -o -",
        "-fsyntax-only -Wall -Wextra -Wvla loops.c",
        "-O2 -MD -c loops.c",
        "-x c-header loops.c -o loops.pch",
        "-Werror -c hand.s",
        "-c broken.c",
        "-O2 -fembed-bitcode -c loops.c",
        "-O2 -save-temps -c loops.c",
        "-O2 -fstack-usage -fsave-optimization-record -c loops.c",
        "-O2 -c pragma.c",
        "-O2 -fopenmp -c parallel.c",
        "-O2 -fsanitize=address -c loops.c",
        "-O2 --target=wasm32 -c main.c",
        "-O2 loops.c main.c",
        "-Xclang -no-such-option -c loops.c",
        "-O2 --target=x86_64-windows-msvc -g -gcodeview -c main.c -mno-incremental-linker-compatible",
    ];
    each_clang(|project, clang| {
        project.write("hand.s", "nop\n").write("broken.c", "int f( {");
        project.write("pragma.c", "int g(int);\nvoid f(int n) {\n#pragma clang loop vectorize(enable)\nfor (int i = 0; i < n; i++) g(i); }");
        project.write("parallel.c", "void g(void);\nvoid f(void) {\n#pragma omp parallel\ng(); }");
        let sources = files(project);
        for line in lines {
            let script = format!("{clang} {line} >out 2>errors; echo $? >status");
            let [plain, recorded] = [
                project.plain(&script),
                project.run_with(["--remarks", "--", "sh", "-c", &script]),
            ]
            .map(|mut build| {
                build.succeed();
                let made = files(project);
                made.keys()
                    .filter(|name| !sources.contains_key(*name))
                    .for_each(|name| fs::remove_file(project.path(name)).unwrap());
                made
            });
            let differing: Vec<_> = plain
                .keys()
                .chain(recorded.keys())
                .filter(|name| plain.get(*name) != recorded.get(*name))
                .collect();
            assert!(differing.is_empty(), "{clang} {line}: {differing:?}");
            project.assert_missing(&[], "");
        }
        assert_eq!(
            rows(&project.recording(), "memory", "unit").len(),
            1,
            "the last one was recorded"
        );
    });
}

#[test]
fn sizes_and_frames_are_those_of_nm_and_its_own_report() {
    each_clang(|project, clang| {
        let listing = format!(
            "{clang} -O2 -fstack-usage -c loops.c && nm -S --radix=d loops.o | awk 'NF == 4 {{ print $4, $2 + 0 }}'"
        );
        let sizes = project.plain(&listing).text();
        let frames = project.plain("sed 's/.*://' loops.su | awk '{ print $1, $2 }' | sort").text();
        for options in [
            "-c",
            "-c -fstack-usage",
            "-c -fno-integrated-as",
            "-c -save-temps",
            "-c -fno-integrated-cc1",
        ] {
            project.run(&format!("{clang} -O2 {options} loops.c")).succeed();
            assert_eq!(
                crate::common::symbol_sizes(&project.recording(), "function"),
                Vec::from_iter(sizes.lines()),
                "{options}"
            );
            assert_eq!(
                rows(&project.recording(), "stack", "function"),
                Vec::from_iter(frames.lines()),
                "{options}"
            );
            assert!(
                rows(&project.recording(), "cpu", "unit")
                    .iter()
                    .all(|row| row.starts_with("loops.c ")),
                "{options}"
            );
        }
        assert!(
            project
                .plain("$DROPSTAT report --measure stack --function growing")
                .text()
                .contains("lower bound")
        );
    });
}

#[test]
fn time_goes_to_the_header_template_and_function_that_took_it() {
    each_clang(|project, clang| {
        let tree = "template <int D, int N> struct Tree { enum { n = Tree<D - 1, 2 * N>::n + Tree<D - 1, 2 * N + 1>::n }; };
            template <int N> struct Tree<0, N> { enum { n = 1 }; };";
        let declarations: String =
            (0..25_000).map(|n| format!("struct S{n} {{ int a, b; }};\n")).collect();
        let branches: String = (0..500)
            .map(|n| format!("if (p[{n}] > n) n = n * p[{n}] + {n}; else p[n] = {n};"))
            .collect();
        project.write("inc/heavy.h", &declarations);
        project.write("slow.cc", &format!("#include \"inc/heavy.h\"\n{tree} int n = Tree<11, 1>::n; int slow(int *p, int n) {{ {branches} return n; }}"));
        for options in ["", "-ftime-trace"] {
            statistically(|| {
                let timed = format!(
                    "bash -c 'TIMEFORMAT=\"%3U %3S\"; time {clang} -O2 {options} -c slow.cc' 2>&1"
                );
                let seconds: f64 = project
                    .run(&timed)
                    .text()
                    .split_whitespace()
                    .map(|it| it.parse::<f64>().unwrap())
                    .sum();
                let share = |key: &str, name: &str| {
                    let all = rows(&project.recording(), "cpu", key);
                    let times = all
                        .iter()
                        .filter_map(|row| row.rsplit_once(' '))
                        .filter(|row| row.0.starts_with(name));
                    times.map(|row| row.1.parse::<f64>().unwrap() / 1e9 / seconds).sum::<f64>()
                };
                let shares = [
                    share("unit", "slow.cc"),
                    share("header", "inc/heavy.h"),
                    share("family", "Tree"),
                    share("function", "slow("),
                ];
                assert!(
                    (0.9..1.02).contains(&shares[0]) && shares[1..].iter().all(|&it| it > 0.04),
                    "{clang} {options}: {shares:?}"
                );
            });
        }
        let own = project.plain("$DROPSTAT report slow.json --measure cpu --by header").text();
        assert!(own.contains("heavy.h"), "{own}");
    });
}

#[test]
fn a_header_that_is_slow_to_come_costs_no_time() {
    each_clang(|project, clang| {
        project
            .write("waits.c", "#include \"late.h\"\n")
            .write("late.h", "#include \"pipe\"\n")
            .plain("mkfifo pipe")
            .succeed();
        project.run(&format!("(sleep 0.5; echo 'int x;') >pipe & {clang} -c waits.c")).succeed();
        let time = |row: &String| row.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
        let all = rows(&project.recording(), "cpu", "header");
        let in_headers: u64 = all.iter().filter(|row| !row.starts_with(' ')).map(time).sum();
        assert!(2 * in_headers < all.iter().map(time).sum(), "{all:?}");
    });
}

#[test]
fn gates_see_its_part_of_a_mixed_build() {
    each_clang(|project, clang| {
        let record = |folder: &str, options: &str| {
            let script = format!("gcc -O2 -c main.c && {clang} {options} -c loops.c");
            project.run_with(["--remarks", "-o", folder, "--", "sh", "-c", &script]).succeed();
        };
        let gate = |rule: &str| {
            project.plain(&format!("$DROPSTAT diff old new --fail-on '{rule}'")).output().unwrap()
        };
        record("old", "-O2");
        for (options, rule, status) in [
            ("-O2", "size:up:0", 0),
            ("-O2", "vectorize:lost", 0),
            ("-O2", "*:*:any:0", 0),
            ("-O2 -Dtable=more[90][9],table", "size:up:2%", 1),
            ("-O2 -fno-vectorize", "vectorize:lost", 1),
            ("-O2 -fno-inline", "inline:lost", 1),
            ("-O0", "vectorize:lost", 2),
            ("-O2 -flto", "size:up:2%", 2),
        ] {
            record("new", options);
            let verdict = gate(rule);
            assert_eq!(
                verdict.status.code(),
                Some(status),
                "{clang} {options} {rule}: {}",
                stderr(&verdict)
            );
        }
        let summary = project.plain("$DROPSTAT summary old new 2>&1").text();
        assert!(summary.contains("added -flto") && summary.contains(" and clang "), "{summary}");
    });
}

#[test]
fn assembly_and_every_linker_are_recorded() {
    each_clang(|project, clang| {
        let table = ".data\ntable: .skip 24\n.size table, 24\n";
        project.write("plain.s", table).write("macros.S", table);
        project.run(&format!("{clang} -c plain.s && {clang} -c macros.S && {clang} -fno-integrated-as -c plain.s -o other.o")).succeed();
        assert_eq!(rows(&project.recording(), "size", "unit"), ["macros.S 24", "plain.s 48"]);
        for linker in ["bfd", "gold", "lld", "mold"]
            .into_iter()
            .filter(|linker| have(&format!("ld.{linker}")))
        {
            project
                .run(&format!("{clang} --ld-path=$(command -v ld.{linker}) main.c -o program"))
                .succeed();
            let phases = rows(&project.recording(), "cpu", "unit,phase");
            assert!(
                phases.iter().any(|row| row.starts_with("program/link ")),
                "{linker}: {phases:?}"
            );
        }
    });
}

#[test]
fn no_definition_is_kept_however_it_is_passed() {
    each_clang(|project, clang| {
        let options = "-DA=hunter2 -D B=hunter2 -Wp,-DC=hunter2,-D,E=hunter2 -Xpreprocessor -DF=hunter2 -Xclang -D -Xclang G=hunter2 \
            -Wa,-defsym,h=7654321 -Wl,--defsym,i=7654321 -Xlinker --defsym=j=7654321 -g -grecord-gcc-switches";
        project.write("hand.s", "nop\n").run(&format!("{clang} {options} -c loops.c hand.s 2>/dev/null; {clang} {options} -c hand.s 2>/dev/null")).succeed();
        project
            .plain("grep -raq hidden dropstat.out && ! grep -ra -e hunter2 -e 7654321 dropstat.out")
            .succeed();
    });
}

#[test]
fn a_clang_that_cannot_be_listened_to_is_missing() {
    let project = Project::new();
    project.source("a.c", "a").write(
        "fake.c",
        "#include <stdio.h>\nint main(int n, char **all) { return !fopen(all[n - 1], \"w\"); }",
    );
    for (linking, why) in [("", "linked in statically"), ("-static", "compiler is static")] {
        project.plain(&format!("gcc {linking} fake.c -o clang-99 && ln -sf clang-99 cc")).succeed();
        for command in ["./clang-99 -c a.c -o a.o", "./cc a.c -o program"] {
            let _ = fs::remove_dir_all(project.recording());
            project.run(&format!("rm -f a.o program; {command}; :")).succeed();
            project.assert_missing(&["a.c"], why);
            project.run_with(["--"]).args(command.split(' ')).succeed();
            project.assert_missing(&["a.c"], why);
        }
    }
}

#[test]
fn a_crash_leaves_its_compile_missing() {
    each_clang(|project, clang| {
        project.write("crash.c", "#pragma clang __debug parser_crash\n");
        let output =
            project.run(&format!("TMPDIR=. {clang} -c crash.c 2>/dev/null")).output().unwrap();
        assert_says(&output, "crash.c");
        project.assert_missing(&["crash.c"], "");
    });
}

#[test]
fn doctor_knows_it() {
    each_clang(|project, clang| {
        let findings = project.plain(&format!("$DROPSTAT doctor {clang}")).text();
        assert!(
            findings.contains("route     call") && findings.contains("output    same"),
            "{findings}"
        );
    });
}

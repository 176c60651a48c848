//! libFirm's backend statistics, beyond what the conformance cases show.

#![cfg(feature = "cli")]

mod common;
#[path = "common/firm.rs"]
mod routes;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use common::{Link, Run, c_compiler, command, entries, scratch, shared_library, source};
use routes::{Build, Route};
use tempfile::TempDir;

/// Counts by the values of `keys`, joined with `/`.
type Rows = BTreeMap<String, i64>;

fn rows(path: &Path, keys: &str) -> Rows {
    let label = |row: &serde_json::Value| {
        let values = keys.split(',').map(|key| row[key].to_string().replace('"', ""));
        values.collect::<Vec<_>>().join("/")
    };
    common::report(path, keys)
        .iter()
        .map(|row| (label(row), row["count"].as_i64().unwrap()))
        .collect()
}

/// The rows whose last key is `counter`, without it.
fn rows_of(counter: &str, path: &Path, keys: &str) -> Vec<(String, i64)> {
    let rows = rows(path, &format!("{keys},counter")).into_iter();
    rows.filter_map(|(label, count)| {
        Some((label.strip_suffix(&format!("/{counter}"))?.into(), count))
    })
    .collect()
}

#[track_caller]
fn assert_copies(recording: &TempDir, keys: &str, expected: &[(&str, i64)]) {
    let expected: Vec<_> = expected.iter().map(|&(label, count)| (label.into(), count)).collect();
    assert_eq!(rows_of("copies", &recording.path().join("recording"), keys), expected);
}

/// Runs in a new folder, recording into its `recording`.
fn record(program: &mut Command) -> TempDir {
    let folder = scratch();
    let output = program.current_dir(&folder).env("DROPSTAT_DIR", "recording").succeed();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    folder
}

fn compiler(folder: &TempDir, file: &str) -> Command {
    let mut compiler = c_compiler("gcc");
    compiler.current_dir(folder).arg(source("c-tests/firm").join(file));
    compiler
}

fn text(folder: &TempDir, file: &str) -> String {
    fs::read_to_string(folder.path().join(file)).unwrap()
}

/// The rows that the original's own text implies, by function, instance, counter and value.
fn rows_in_snapshot(snapshot: &str) -> Rows {
    let mut rows = Rows::new();
    let (mut function, mut class, mut table, mut classes) = ("", "", "", Vec::new());
    for line in snapshot.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let numbers: Vec<i64> = words.iter().filter_map(|word| word.parse().ok()).collect();
        let mut add = |class: &str, counter: &str, value: Option<i64>, count| {
            let value = value.map_or("null".into(), |value| value.to_string());
            *rows.entry(format!("{function}/{class}/{counter}/{value}")).or_default() += count;
        };
        match (&words[..], table) {
            (["==", "graph", name], _) => function = name,
            (["register", "class", name], _) => {
                (class, table) = (name.trim_end_matches(':'), "perm")
            }
            ([name @ ("REG" | "SCHEDULING:" | "chain" | "cycle"), ..], _) => table = name,
            (["Block", "Nr", names @ ..], "REG") => classes = names.to_vec(),
            (["BLK", ..], "REG") => {
                for (class, &pressure) in classes.iter().zip(&numbers[1..]) {
                    add(class, "register pressure", Some(pressure), 1);
                }
            }
            (["BLK", ..], _) => {
                (1..)
                    .zip(&numbers[1..])
                    .for_each(|(n, &count)| add("sched", "ready nodes", Some(n), count));
            }
            _ if words.is_empty() || numbers.len() < words.len() => {}
            (_, "perm") => {
                add(class, "perms", None, 1);
                add(class, "size", Some(numbers[0]), 1);
                add(class, "real size", Some(numbers[1]), 1);
                add(class, "copies", None, numbers[4]);
                add(class, "exchanges", None, numbers[5]);
            }
            _ => (1..)
                .zip(numbers)
                .for_each(|(n, count)| add(class, &format!("{table} length"), Some(n), count)),
        }
    }
    rows.retain(|_, count| *count != 0);
    rows
}

#[test]
fn a_recording_without_a_snapshot_holds_what_the_original_printed() {
    let build = Build::new("replay.c");
    let replay = build.link(Route::Preloaded);
    for case in ["real-1.13-kernels", "real-1.13-rotate", "real-1.20-pressure"] {
        let case = source("c-tests/cases/firm").join(case);
        let trace = fs::read_to_string(case.join("trace.txt")).unwrap();
        let calls: String =
            trace.split_inclusive('\n').filter(|line| !line.starts_with("snapshot")).collect();
        let calls_file = replay.file.with_file_name("calls");
        fs::write(&calls_file, calls).unwrap();
        let folder = record(replay.command().stdin(File::open(calls_file).unwrap()));

        let mut recorded =
            rows(&folder.path().join("recording"), "function,instance,counter,value");
        recorded.retain(|_, count| *count != 0);
        let printed = rows_in_snapshot(&fs::read_to_string(case.join("expected.txt")).unwrap());
        assert!(printed.len() > 20);
        assert_eq!(recorded, printed, "{case:?}");
    }
}

#[test]
fn a_recording_has_the_highest_pressure_under_the_right_class() {
    let build = Build::new("replay.c");
    let trace = File::open(source("c-tests/cases/firm/replay-edge/trace.txt")).unwrap();
    let folder = record(build.link(Route::Preloaded).command().stdin(trace));
    let recorded = rows_of("register pressure", &folder.path().join("recording"), "instance,value");
    // The trace's `pressure` lines, with its two classes named gp as one.
    let expected =
        ["a_very_long_class_name/-1", "fp/2", "fp/4", "gp/0", "gp/2147483647", "gp/5", "gp/9"];
    assert_eq!(recorded, expected.map(|label| (label.to_owned(), 1)));
}

#[test]
fn every_route_records_and_follows_the_state_of_the_host() {
    let build = Build::new("scenarios.c");
    for route in Route::all() {
        let program = build.link(route);
        // As under `dropstat run`, where a program that has the library gets it a second time.
        let mut compile = program.command();
        compile.env("LD_PRELOAD", shared_library()).args(["one_function", "-o", "x.i", "u.c"]);
        assert_copies(&record(&mut compile), "unit,function,instance", &[("u.c/f/gp", 3)]);

        if !matches!(route, Route::Standalone(_)) {
            let folder = record(program.command().arg("switched_off"));
            assert_eq!(entries(folder.path()), [folder.path().join("firmstat-on-u.c.txt")]);
            assert!(!text(&folder, "firmstat-on-u.c.txt").contains("PRESSURE"), "{route:?}");

            // Without a recording, where calls on known keys take a shorter way.
            program.command().arg("paused").current_dir(&folder).succeed();
            assert!(text(&folder, "firmstat-final-u.c.txt").contains(" 500 "), "{route:?}");
        }
    }
}

#[test]
fn recordings_stay_exact_through_the_life_of_a_process() {
    let build = Build::new("scenarios.c");
    let program = build.link(Route::Preloaded);
    let run = |scenario| record(program.command().arg(scenario));

    assert_copies(&run("one_function"), "unit", &[("Preloaded", 3)]);
    assert_copies(&run("units"), "unit,function", &[("a.c/f", 1), ("b.c/f", 2), ("b.c/g", 4)]);
    let namesakes = run("namesake_at_a_freed_address");
    assert_copies(&namesakes, "unit", &[("a.c", 3), ("b.c", 4)]);
    let perms = rows_of("perms", &namesakes.path().join("recording"), "unit");
    assert_eq!(perms, [("a.c".into(), 1), ("b.c".into(), 1)]);
    assert_copies(&run("forks"), "function", &[("child", 2), ("parent", 1), ("resumed", 4)]);
    assert_copies(&run("exit_handler"), "function", &[("early", 1), ("late", 2)]);
    let expected = [("f/gp", 1), ("g/fp", 4), ("g/gp", 2), ("g/vr", 8)];
    assert_copies(&run("reused_addresses"), "function,instance", &expected);

    let folder = scratch();
    let killed = program.command().arg("killed").env("DROPSTAT_DIR", folder.path()).status();
    assert!(!killed.unwrap().success());
    let [left] = &entries(folder.path())[..] else { panic!("not one file") };
    assert_eq!(left.extension().unwrap(), dropstat::record::PARTIAL_EXTENSION);
}

#[test]
fn null_unknown_and_extreme_arguments_are_survived() {
    let build = Build::new("scenarios.c");
    for route in [Route::Preloaded, Route::Standalone(Link::Static)] {
        let (program, folder) = (build.link(route), scratch());
        program.command().arg("tables").succeed();
        let mut extremes = program.command();
        let output = extremes
            .arg("extremes")
            .current_dir(&folder)
            .env("DROPSTAT_DIR", "recording")
            .succeed();
        assert!(String::from_utf8_lossy(&output.stderr).contains("2147483647 registers"));
        assert!(text(&folder, "firmstat--.txt").contains("(null)\nBLK       -1    -2147483648\n"));
        let most = i64::from(i32::MAX);
        assert_copies(
            &folder,
            "function,instance",
            &[("/(null)", 8 * most), ("f/(null)", 4 * most)],
        );
    }
}

#[test]
fn a_snapshot_goes_beside_its_unit_or_says_why_not() {
    let build = Build::new("scenarios.c");
    for route in [Route::Preloaded, Route::Standalone(Link::Dynamic)] {
        let (mut program, folder) = (build.link(route).command(), scratch());
        program.arg("snapshot_twice_in_folder").current_dir(&folder);
        let complaint = String::from_utf8(program.succeed().stderr).unwrap();
        assert!(complaint.starts_with("dropstat: cannot write \"out/firmstat-final-u.c.txt\": "));

        fs::create_dir(folder.path().join("out")).unwrap();
        assert!(program.succeed().stderr.is_empty());
        assert_eq!(text(&folder, "out/firmstat-final-u.c.txt").matches("REG PRESSURE").count(), 1);
    }
}

#[test]
fn a_backend_needs_only_a_part_of_libfirm() {
    let snapshot = |host_writes: Option<&str>| {
        let folder = scratch();
        let program = folder.path().join("bare");
        let mut linker = compiler(&folder, "bare.c");
        linker.arg("-o").arg(&program).args(Link::Dynamic.arguments());
        if let Some(text) = host_writes {
            let options = ["-shared", "-fPIC", "-o", "host.so", &format!("-DTEXT={text:?}")];
            compiler(&folder, "partial_host.c").args(options).succeed();
            linker.args(["-Wl,--no-as-needed", "./host.so"]);
        }
        linker.succeed();
        command(program).current_dir(&folder).succeed();
        text(&folder, "firmstat-final-u.c.txt")
    };
    let alone = snapshot(None);
    let sections = alone.strip_prefix("\nIrg 0x100 \n").unwrap();
    assert!(sections.contains("BLK        7              3\n") && sections.contains("class gp:"));

    assert_eq!(snapshot(Some("")), alone);
    assert_eq!(snapshot(Some("no graphs\n")), format!("no graphs\n{alone}"));
    let (graph, rest) =
        ("\nIrg 0x100 with no table\n calls: 1\n", "\nIrg 0x1000 \n\nGlobals counts:\n");
    assert_eq!(snapshot(Some(&format!("{graph}{rest}"))), format!("{graph}{sections}{rest}"));
    // libFirm leaves a deleted graph out.
    assert_eq!(snapshot(Some(rest)), rest);
}

#[test]
fn a_library_that_only_shares_our_names_keeps_its_own_functions() {
    let folder = scratch();
    let compile = |file, options: &[&str]| compiler(&folder, file).args(options).succeed();
    compile("namesake.c", &["-shared", "-fPIC", "-DMARK=100", "-o", "a.so"]);
    compile("namesake.c", &["-shared", "-fPIC", "-DMARK=200", "-o", "b.so"]);
    compile("use_namesakes.c", &["-rdynamic", "-o", "opens"]);
    compile("use_namesakes.c", &["-Wl,--no-as-needed", "./a.so", "-o", "links"]);

    for steps in [
        "links report tail report",
        "links local:./b.so report tail",
        "opens local:./a.so report tail tail close local:./b.so report tail",
        "opens global:./a.so report tail close global:./b.so report tail",
        "opens local:./a.so report tail local:./b.so report tail close tail",
    ] {
        let (program, arguments) = steps.split_once(' ').unwrap();
        let mut program = command(folder.path().join(program));
        let expected = program.args(arguments.split(' ')).current_dir(&folder).text();
        assert!(expected.starts_with("128 100.75 own table\n"));

        program.env("LD_PRELOAD", shared_library()).env("DROPSTAT_VERBOSE", "1");
        let output = program.env("LD_DEBUG", "bindings").succeed();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{steps}");
        let log = String::from_utf8_lossy(&output.stderr);
        let was_ours = |line: &str| {
            line.contains("libdropstat.so [0]: normal symbol `stat_is_active'")
                && line.contains("binding file ./")
        };
        assert!(log.lines().any(was_ours) && !log.contains("dropstat: "), "{steps}");
    }
}

#[test]
fn a_real_event_file_is_read_by_function_and_class() {
    let file = source("tests/samples/rotate.ev");
    let by_class = rows(&file, "unit,function,instance,counter,value");
    assert_eq!(by_class["rotate.c/fib/ia32_gp/bechordal_maximum_register_pressure/7"], 1);
    assert_eq!(by_class["rotate.c/fib/ia32_gp/bechordal_average_register_pressure (rounded)/8"], 1);
    assert_eq!(by_class["rotate.c/fib/ia32_gp/bechordal_perms/null"], 2);
    assert_eq!(by_class["rotate.c/fib/bemain/bemain_insns_finish/null"], 21);
    assert_eq!(by_class["rotate.c//size/size_graph_construction/null"], 110);

    let (text, totals) = (fs::read_to_string(&file).unwrap(), rows(&file, "counter"));
    assert!(totals.keys().all(|counter| !counter.contains("time")));
    for counter in ["spill_reloads", "bechordal_ifg_edges", "co_max_costs", "valstat_uses"] {
        let prefix = format!("E;{counter};");
        let values = text.lines().filter_map(|line| line.strip_prefix(&prefix));
        assert_eq!(totals[counter], values.map(|value| value.parse::<i64>().unwrap()).sum::<i64>());
    }
}

#[test]
fn only_exact_events_are_added_up() {
    let folder = scratch();
    let events = "P;bemain_irg;a;b[1][22]\nP;lv_chk;7\nE;x;2\nE;x;2.5\nO;lv_chk\nE;x;1.23457e+06\n\
        E;x;-nan\nE;x;3\nO;bemain_irg\nE;seen;0.0\nE;seen;0.0\nE;heur4_total;900\nE;co_time;1\n";
    fs::write(folder.path().join("filtered.ev"), events).unwrap();
    let expected = [
        ("filtered//seen/null", 2),
        ("filtered/a;b[1]/x (rounded)/1234570", 1),
        ("filtered/a;b[1]/x (rounded)/3", 1),
        ("filtered/a;b[1]/x/null", 5),
    ];
    let expected = expected.map(|(label, count)| (label.to_owned(), count));
    assert_eq!(rows(folder.path(), "unit,function,counter,value"), expected.into());
}

#[test]
fn a_damaged_event_file_is_named_with_its_fault() {
    let folder = scratch();
    let file = folder.path().join("u.ev");
    for (events, fault) in [
        ("P;bemain_irg;f[1]\nE;x;1\n", "cut short: it ends inside \"f[1]\""),
        ("E;x;1\nE;x;1,5\n", "line 2: the event's value is not a number"),
        ("E;x;1\nE;x\n", "line 2: expected P;KEY;VALUE"),
    ] {
        fs::write(&file, events).unwrap();
        let output = common::dropstat().arg("report").arg(&file).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && message.contains("u.ev") && message.contains(fault),
            "{message}"
        );
    }
}

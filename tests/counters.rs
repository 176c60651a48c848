//! The plain C counter interface, through the built libraries.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use common::{Link, Run, c_compiler, command, entries, scratch, shared_library, source};
use dropstat::record::{self, Record};

fn host(link: Link, scenario: &str) -> Command {
    static PROGRAMS: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
    let program = PROGRAMS[link as usize].get_or_init(|| {
        // Test processes may run side by side, so the program appears whole.
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("counters-{link:?}"));
        fs::create_dir_all(&folder).unwrap();
        let (draft, program) = (folder.join(std::process::id().to_string()), folder.join("host"));
        let mut compiler = c_compiler("gcc");
        compiler.arg(source("c-tests/counters/host.c")).arg("-o").arg(&draft);
        compiler.args(link.arguments()).arg("-Wl,--strip-debug").succeed();
        fs::rename(draft, &program).unwrap();
        program
    });
    let mut host = command(program);
    host.arg(scenario);
    host
}

#[derive(Debug, Default, PartialEq)]
struct Recording {
    /// `unit/function/pass/counter count`, with ` == value` after a histogram's name.
    rows: Vec<String>,
    files: usize,
    unfinished: usize,
}

fn read_recording(folder: &Path) -> Recording {
    let (mut recording, mut sums) = (Recording::default(), BTreeMap::<String, i64>::new());
    let text = |name: &[u8]| String::from_utf8(name.to_vec()).unwrap();
    for file in entries(folder) {
        if file.extension().unwrap() == record::PARTIAL_EXTENSION {
            recording.unfinished += 1;
            continue;
        }
        recording.files += 1;
        let (mut unit, mut function) = (String::new(), String::new());
        let (mut passes, mut counters) = (Vec::new(), Vec::new());
        let visit = |record: Record| match record {
            Record::Origin(origin) => assert_eq!(origin.host, b"counters"),
            Record::Unit(name) => (unit, function) = (text(name), String::new()),
            Record::Function(name) => function = text(name),
            Record::Pass { name, .. } => passes.push(text(name)),
            Record::Counter { pass, name } => {
                counters.push(format!("{}/{}", passes[pass.0 as usize], text(name)));
            }
            Record::Count { counter, value, count } => {
                let bucket = value.map_or(String::new(), |value| format!(" == {value}"));
                let key = format!("{unit}/{function}/{}{bucket}", counters[counter.0 as usize]);
                *sums.entry(key).or_default() += count;
            }
            Record::Fact { .. } | Record::Absent { .. } => {}
            other => panic!("{other:?}"),
        };
        record::read(fs::File::open(file).unwrap(), visit).unwrap();
    }
    let counted = sums.into_iter().filter(|&(_, count)| count != 0);
    recording.rows = counted.map(|(key, count)| format!("{key} {count}")).collect();
    recording
}

fn record(host: &mut Command) -> Recording {
    let folder = scratch();
    let errors = host.env("DROPSTAT_DIR", folder.path()).succeed().stderr;
    // The dynamic linker only complains of a preload that it cannot load.
    let complains = |who| String::from_utf8_lossy(&errors).contains(who);
    assert!(!complains("dropstat:") && !complains("ld.so:"), "{}", errors.escape_ascii());
    read_recording(folder.path())
}

/// Checks a scenario with each library, and returns how many files it wrote.
#[track_caller]
fn assert_records(scenario: &str, rows: &[&str]) -> [usize; 2] {
    Link::BOTH.map(|link| {
        let recording = record(&mut host(link, scenario));
        assert_eq!(recording.rows, rows, "{link:?}");
        assert_eq!(recording.unfinished, 0, "{link:?}");
        recording.files
    })
}

const NAMED_ROWS: [&str; 4] = [
    "a.x/f/fold/Folded 5",
    "a.x/f/sink/Depth == -4 2",
    "a.x/g/sink/Folded 10",
    "b.x//fold/Folded 1099511627776",
];

#[test]
fn a_host_that_names_nothing_is_recorded() {
    let rows = ["host//unnamed/Depth == 7 1", "host//unnamed/Folded 5"];
    assert_eq!(assert_records("only_the_six", &rows), [1, 1]);
}

#[test]
fn a_host_that_counts_nothing_writes_nothing() {
    assert_eq!(assert_records("nothing_counted", &[]), [0, 0]);
    let (folder, mut host) = (scratch(), host(Link::Dynamic, "nothing_counted"));
    host.env("DROPSTAT_DIR", folder.path()).env("DROPSTAT_VERBOSE", "1");
    assert_eq!(host.succeed().stderr, b"dropstat: counters: in use, recording\n");
}

#[test]
fn counts_go_to_the_current_unit_function_and_pass() {
    assert_eq!(assert_records("named", &NAMED_ROWS), [2, 2]);
}

#[test]
fn a_preloaded_copy_changes_nothing() {
    for link in Link::BOTH {
        let recording = record(host(link, "named").env("LD_PRELOAD", shared_library()));
        assert_eq!((recording.rows, recording.files), (NAMED_ROWS.map(String::from).into(), 2));
    }
}

#[test]
fn without_a_folder_counts_are_read_back_and_nothing_is_written() {
    let folder = scratch();
    let output = host(Link::Dynamic, "named").current_dir(folder.path()).succeed();
    assert!(output.stderr.is_empty() && entries(folder.path()).is_empty());
}

#[test]
fn null_and_other_odd_arguments_do_no_harm() {
    let rows =
        ["host//unnamed/Both 4294967294", "host//unnamed/Both == 0 1", "host//unnamed/Signed -6"];
    assert_records("odd_arguments", &rows);
}

#[test]
fn threads_lose_nothing_while_another_reads_and_flushes() {
    let rows = [
        "host//even/Handled 24000",
        "host//even/Named 8000",
        "host//odd/Handled 24000",
        "host//odd/Named 8000",
        "host//unnamed/Handled 4",
        "host//unnamed/Main 1",
        "host//unnamed/Named 4",
    ];
    assert_records("threads", &rows);
}

#[test]
fn running_threads_and_late_exit_handlers_are_recorded() {
    let rows = ["host//unnamed/Handled 101", "host//worker/Handled 11", "host//worker/Named 1"];
    assert_records("unfinished", &rows);
}

#[test]
fn forked_children_neither_hang_nor_repeat_their_parent() {
    assert_eq!(assert_records("forks", &["host//main/Handled 1021"]), [21, 21]);
    assert_eq!(assert_records("forks_and_exits", &["host//unnamed/Named 1001"]), [2, 2]);
}

#[test]
fn a_flush_survives_a_sudden_end_and_a_later_count_shows_as_lost() {
    let rows = ["host//unnamed/Handled 1"];
    assert_records("flushed_then_killed", &rows);
    let recording = record(host(Link::Dynamic, "flushed_then_killed").arg("count again"));
    assert_eq!(recording, Recording { rows: vec![rows[0].into()], files: 1, unfinished: 1 });
}

#[test]
fn two_preloaded_copies_act_as_one() {
    let folder = scratch();
    let copy = folder.path().join("copy.so");
    fs::copy(shared_library(), &copy).unwrap();
    let both = std::env::join_paths([copy, shared_library()]).unwrap();
    let mut host = host(Link::Dynamic, "named");
    let recording = record(host.env("LD_PRELOAD", both));
    assert_eq!((recording.rows, recording.files), (NAMED_ROWS.map(String::from).into(), 2));
}

#[test]
fn an_exit_from_a_signal_handler_records_or_says_that_it_could_not() {
    for _ in 0..5 {
        let folder = scratch();
        let mut host = host(Link::Dynamic, "exit_from_a_signal");
        let warned = !host.env("DROPSTAT_DIR", folder.path()).succeed().stderr.is_empty();
        let Recording { files, unfinished, .. } = read_recording(folder.path());
        assert_eq!((files, unfinished), if warned { (0, 1) } else { (1, 0) });
    }
}

#[test]
fn memory_does_not_grow_with_functions_or_finished_threads() {
    let peak_kib = |hundreds: usize| -> u64 {
        let folder = scratch();
        let mut host = host(Link::Dynamic, "long_running");
        host.arg(hundreds.to_string()).env("DROPSTAT_DIR", folder.path());
        let peak = host.env("ASAN_OPTIONS", "quarantine_size_mb=0").text().parse().unwrap();
        assert_eq!(read_recording(folder.path()).rows.len(), 100 * hundreds + 1);
        peak
    };
    // Keeping each function would take 20 MiB more.
    let (short, long) = (peak_kib(700), peak_kib(1700));
    assert!(long < short + 6 * 1024, "{short} KiB, then {long} KiB");
}

fn dump(scenario: &str, style: u8) -> String {
    let folder = scratch();
    let file = folder.path().join("dump");
    fs::write(&file, "an earlier dump\n").unwrap();
    host(Link::Dynamic, scenario).arg(style.to_string()).arg(&file).succeed();
    fs::read_to_string(file).unwrap()
}

#[test]
fn dumps_have_gccs_three_styles() {
    let functions = r#"1 fold "Folded" "f" 5
2 sink "Depth == -4" "f" 2
2 sink "Folded" "g" 10
1 fold "Folded" "(nofn)" 1099511627776
"#;
    assert_eq!(dump("named", 0), functions);

    let mut totals: Vec<_> = dump("named", 1).lines().map(str::to_owned).collect();
    totals.sort();
    let expected =
        [r#"1 fold "Folded" 1099511627781"#, r#"2 sink "Depth == -4" 2"#, r#"2 sink "Folded" 10"#];
    assert_eq!(totals, expected);

    let events = r#"1 fold "Folded" "f" 2
1 fold "Folded" "f" 1
1 fold "Folded" "f" 2
2 sink "Depth == -4" "f" 1
2 sink "Depth == -4" "f" 1
2 sink "Folded" "g" 10
1 fold "Folded" "(nofn)" 1099511627776
"#;
    assert_eq!(dump("named", 2), events);
}

#[test]
fn a_dump_holds_every_thread_and_no_child() {
    assert_eq!(dump("forks", 1), "1 main \"Handled\" 1001\n");
    let rows = "1 main \"Handled\" \"(nofn)\" 500\n1 main \"Handled\" \"(nofn)\" 501\n";
    assert_eq!(dump("forks", 0), rows);
    let totals = "1 unnamed \"Handled\" 1\n2 worker \"Handled\" 11\n";
    assert_eq!(dump("unfinished", 1).replace("2 worker \"Named\" 1\n", ""), totals);
}

#[test]
fn a_full_disk_or_unwritable_folder_is_one_line_each() {
    let mut host = host(Link::Dynamic, "named");
    let output = host.args(["2", "/dev/full"]).env("DROPSTAT_DIR", "/dev/null/out").succeed();
    let errors = String::from_utf8(output.stderr).unwrap();
    let lines: Vec<_> = errors.lines().map(|line| line.rsplit_once(": ").unwrap().0).collect();
    let expected = [
        r#"dropstat: cannot record into "/dev/null/out""#,
        r#"dropstat: cannot write "/dev/full""#,
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_library_with_the_same_six_names_keeps_its_own() {
    let folder = scratch();
    let [library, program] = ["libnamesake.so", "user"].map(|name| folder.path().join(name));
    let mut compiler = command("gcc");
    compiler.args(["-O2", "-shared", "-fPIC", "-o"]).arg(&library);
    compiler.arg(source("c-tests/counters/namesake.c")).succeed();
    for way in [library.display().to_string(), format!("-DPLUGIN={library:?}")] {
        let mut compiler = c_compiler("gcc");
        compiler.arg(source("c-tests/counters/namesake_user.c")).args([&way, "-ldl", "-o"]);
        compiler.arg(&program).succeed();
        let output = command(&program)
            .env("LD_PRELOAD", shared_library())
            .env("LD_DEBUG", "bindings")
            .succeed();
        assert_eq!(output.stdout, b"115", "{way}");
        let reached_us = "libdropstat.so [0]: normal symbol `statistics_init'";
        assert!(String::from_utf8_lossy(&output.stderr).contains(reached_us), "{way}");
    }
}

#[test]
fn the_header_sits_beside_a_hosts_own() {
    let folder = scratch();
    let object = folder.path().join("beside.o");
    let undefined_symbols = |options: &[&str]| {
        let mut compiler = command("gcc");
        compiler.args(["-c", "-Wall", "-Wextra", "-Werror", "-I"]).arg(source("include"));
        compiler.args(options).arg(source("c-tests/counters/beside_host.c"));
        compiler.arg("-o").arg(&object).succeed();
        command("nm").arg("--undefined-only").arg(&object).text()
    };
    for order in ["-DBEFORE", "-DAFTER"] {
        for language in
            [&["-xc"][..], &["-xc++"], &["-xc++", "-DOWN_TYPE", "-DDROPSTAT_FUNCTION=void"]]
        {
            let symbols = undefined_symbols(&[language, &[order]].concat());
            assert!(symbols.contains(" statistics_counter_event\n"), "{symbols}");
        }
    }

    let plugin = command("gcc").arg("-print-file-name=plugin/include").text();
    let plugin = plugin.trim_end();
    if !Path::new(plugin).join("statistics.h").exists() {
        return common::skip("GCC's plugin headers are not installed");
    }
    // GCC's own build defines IN_GCC before any header; a plugin starts with gcc-plugin.h.
    for order in [&["-DBEFORE", "-DIN_GCC"][..], &["-DAFTER"]] {
        let options = [&["-xc++", "-DREAL_GCC", "-isystem", plugin], order].concat();
        let symbols = undefined_symbols(&options);
        assert!(symbols.contains(" _Z24statistics_counter_eventP8functionPKci\n"), "{symbols}");
    }
}

#[test]
fn rust_gets_the_same_interface() {
    use dropstat::counters::{self, Counter, DumpStyle};

    let folder = scratch();
    let file = folder.path().join("dump");
    counters::dump_to(&file, DumpStyle::Totals).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                // Enough handles to outgrow a thread's cells while some are in use.
                counters::set_pass("fold");
                for round in 0..3 {
                    for id in 0..200 {
                        Counter::register(&id.to_string()).add(id + round);
                        Counter::register("0").add(1);
                    }
                }
                counters::count("199", 1);
                counters::histogram("Depth", 3);
            });
        }
    });
    assert_eq!(counters::read_counter(Some("fold"), "0"), 4 * (3 + 600));
    assert_eq!(counters::read_counter(None, "199"), 4 * (600 + 1));
    assert_eq!(counters::read_histogram(None, "Depth", 3), 4);
    counters::finish();
    let text = fs::read_to_string(file).unwrap();
    assert!(text.lines().count() == 201 && text.contains("1 fold \"100\" 1212\n"), "{text}");
}

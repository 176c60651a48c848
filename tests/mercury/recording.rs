//! What reaches the recording, and the example.

use std::fs;
use std::path::Path;

use dropstat::record::{self, Record};
use serde_json::json;

use crate::common::{self, Link, Run};
use crate::{Experiment, ONE_PROCEDURE, call, stderr};

/// Each sample of a recording, as `unit function name=number...`, sorted.
fn samples(folder: &Path) -> Vec<String> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let (mut unit, mut function, mut columns, mut samples) = Default::default();
    for file in common::entries(folder) {
        let visit = |record: Record| match record {
            Record::Origin(origin) => assert_eq!(origin.host, b"mercury"),
            Record::Unit(name) => unit = text(name),
            Record::Function(name) => function = text(name),
            Record::SampleColumns { metrics, sizes } => {
                columns = metrics.iter().chain(sizes).map(|name| text(name)).collect::<Vec<_>>();
            }
            Record::Sample { metrics, sizes } => {
                let numbers = columns.iter().zip(metrics.iter().chain(sizes));
                let numbers: String = numbers.map(|(name, n)| format!(" {name}={n}")).collect();
                Vec::push(&mut samples, format!("{unit} {function}{numbers}"));
            }
            _ => {}
        };
        record::read(fs::File::open(file).unwrap(), visit).unwrap();
    }
    samples.sort();
    samples
}

fn record(experiment: &Experiment, commands: &str) -> String {
    stderr(
        &experiment.command(commands).env("DROPSTAT_DIR", experiment.path("recording")).succeed(),
    )
}

#[test]
fn finished_calls_become_samples_and_totals() {
    let experiment = Experiment::new();
    let table =
        "proc m.f/4-0; proc m.idle/0-0; init 0 m.f/4-0 2 N:1 Xs:0 :0 Ys:2; init 1 m.idle/0-0 0";
    let calls = [call("5", "3000000000 2 1"), call("-1", "3000000000 4 0")].join(";");
    record(&experiment, &format!("{table}; {calls}; fill 0 0 1 8; call 0 0; write"));
    let recording = experiment.path("recording");
    assert_eq!(
        samples(&recording),
        [
            "prog m.f/4-0 words=3000000000 cells=2 ticks=1 Xs=5 _=0",
            "prog m.f/4-0 words=3000000000 cells=4 ticks=0 Xs=-1 _=8",
        ]
    );
    let mut totals = common::report(&recording, "function,pass,counter");
    totals.sort_by_key(|row| row["counter"].to_string());
    let row = |(counter, count): (&str, i64)| json!({"function": "m.f/4-0", "pass": "complexity", "counter": counter, "count": count});
    assert_eq!(
        totals,
        [("calls", 2), ("cells", 6), ("ticks", 1), ("words", 6_000_000_000)].map(row)
    );
}

#[test]
fn a_second_write_repeats_rows_as_mercury_does_and_records_no_call_twice() {
    let experiment = Experiment::new();
    let [first, second] = [call("1", "1 0 0"), call("2", "2 0 0")];
    record(&experiment, &format!("{ONE_PROCEDURE}; {first}; write; {second}; write; write"));
    assert_eq!(experiment.rows(), "1 0 0 1\n2 0 0 2\n1 0 0 1\n2 0 0 2\n1 0 0 1\n");
    let expected = [1, 2].map(|n| format!("prog m.f/1-0 words={n} cells=0 ticks=0 A={n}"));
    assert_eq!(samples(&experiment.path("recording")), expected);
}

#[test]
fn a_forked_child_writes_only_its_own_calls() {
    let experiment = Experiment::new();
    let child = format!("fork; {}; write; exit", call("3", "3 0 0"));
    let parent =
        format!("{}; call 0 1; fill 0 1 0 2; {child}; add 2 0 0; leave 0 1", call("1", "1 0 0"));
    assert_eq!(record(&experiment, &format!("{ONE_PROCEDURE}; {parent}; write")), "");
    assert_eq!(experiment.rows(), "3 0 0 3\n2 0 0 2\n1 0 0 1\n");
    let expected = [1, 2, 3].map(|n| format!("prog m.f/1-0 words={n} cells=0 ticks=0 A={n}"));
    assert_eq!(samples(&experiment.path("recording")), expected);
}

#[test]
fn a_program_that_never_writes_is_marked_as_missing() {
    let experiment = Experiment::new();
    record(&experiment, &format!("{ONE_PROCEDURE}; {}", call("1", "1 0 0")));
    let files = common::entries(&experiment.path("recording"));
    assert!(matches!(&files[..], [file] if file.extension().unwrap() == record::PARTIAL_EXTENSION));
}

#[test]
fn an_unwritable_recording_costs_one_line_and_no_row() {
    let experiment = Experiment::new();
    fs::write(experiment.path("recording"), "").unwrap();
    let said = record(&experiment, &format!("{ONE_PROCEDURE}; {}; write", call("1", "1 0 0")));
    assert!(said.starts_with("dropstat: cannot record") && said.lines().count() == 1, "{said}");
    assert_eq!(experiment.rows(), "1 0 0 1\n");
}

#[test]
fn the_example_measures_a_linear_and_a_quadratic_procedure() {
    let folder = common::scratch();
    let program = folder.path().join("reverse");
    common::c_compiler("gcc")
        .arg(common::source("examples/mercury/reverse.c"))
        .arg("-o")
        .arg(&program)
        .args(Link::Dynamic.arguments())
        .succeed();
    let mut example = common::command(program);
    example.current_dir(&folder).env("DROPSTAT_DIR", "recording").succeed();

    let sample = |name, length: usize, cells: usize| {
        format!("reverse {name} words={} cells={cells} ticks=0 Xs={}", 2 * cells, 2 * length)
    };
    let both =
        |n| [sample("reverse.fast/2-0", n, n), sample("reverse.naive/2-0", n, n * (n + 1) / 2)];
    let mut expected: Vec<_> = (10..=200).step_by(10).flat_map(both).collect();
    expected.sort();
    assert_eq!(samples(&folder.path().join("recording")), expected);

    let mut report = common::dropstat();
    let said = stderr(&report.arg("report").arg(folder.path().join("ComplexityData")).succeed());
    assert!(said.contains("`dropstat fit`"), "{said}");
}

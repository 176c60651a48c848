//! Replays Mercury's complexity traces and its table of term sizes.

mod model;
#[path = "../mercury/program.rs"]
mod program;

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs};

use crate::common::{self, Run};
use crate::{Host, cases};
use model::{Defect, Files};
use program::{Program, Route};

const ROUTES: [Route; 5] = [
    Route::Static,
    Route::Dynamic { pie: true },
    Route::Preloaded { pie: true },
    Route::Dynamic { pie: false },
    Route::Preloaded { pie: false },
];

#[test]
fn complexity_traces() {
    let cases = cases(Host::Mercury);
    if cases.is_empty() {
        return;
    }
    let programs = ROUTES.map(|route| Program::build("replay", route));
    for case in cases {
        let trace = fs::read_to_string(case.join("trace.txt")).unwrap();
        let runs = split_into_runs(&trace);
        let (mended_files, defects) = model::follow(&runs);
        let expected = case.join("expected");
        let mut files = recorded_files(&expected);
        if !defects.is_empty() {
            common::announce(&format!("{case:?} meets {defects:?}: expecting the mended rows"));
            files = mended_files;
        } else if env::var_os("DROPSTAT_CASES").is_none() {
            assert_eq!(mended_files, files, "{case:?}: the model disagrees with Mercury");
        }
        for program in &programs {
            let context = format!("{case:?}, {:?}", program.route);
            let folder = common::scratch();
            replay(program, &runs, &expected, &defects, folder.path(), &context);
            assert_eq!(written_files(folder.path()), files, "{context}");
        }
    }
}

fn split_into_runs(trace: &str) -> Vec<Vec<&str>> {
    let lines: Vec<_> = trace.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.split(|&line| line == "run").skip(1).map(<[_]>::to_vec).collect()
}

fn replay(
    program: &Program,
    runs: &[Vec<&str>],
    expected: &Path,
    defects: &BTreeSet<Defect>,
    folder: &Path,
    context: &str,
) {
    let statuses = table(&expected.join("status.tsv"));
    assert_eq!(statuses.len(), runs.len(), "{context}");
    for (commands, row) in runs.iter().zip(statuses) {
        let (run, status) = (&row[0], row[1].parse().unwrap());
        let script = tempfile::NamedTempFile::new().unwrap();
        fs::write(&script, commands.join("\n")).unwrap();
        let mut command = program.command();
        command.arg(script.path()).current_dir(folder);
        if defects.contains(&Defect::StaleSlot) {
            command.env("DROPSTAT_UNIQUE_SLOTS", "1");
        }
        let output = command.output().unwrap();

        let [mut stdout, mut stderr] = [&output.stdout, &output.stderr].map(|bytes| escaped(bytes));
        let [expected_stdout, mut expected_stderr] = ["stdout", "stderr"].map(|stream| {
            escaped(&fs::read(expected.join(format!("run{run}.{stream}"))).unwrap_or_default())
        });
        if defects.contains(&Defect::StaleSlot) {
            stdout.iter_mut().for_each(reduce_slot_to_its_chunk);
        }
        // The library cannot tell whether the trace meant the older call, so it may warn of either.
        stderr.retain(|line| !line.ends_with("set DROPSTAT_UNIQUE_SLOTS=1\\n"));
        if defects.contains(&Defect::StepOutOfOrder) {
            stderr
                .retain(|line| !(line.starts_with("dropstat: ") && line.contains(": ignoring a ")));
        }
        if defects.contains(&Defect::UnfinishedCall) {
            stderr.retain(|line| !(line.starts_with("dropstat: ") && line.contains("unfinished")));
        }
        if defects.contains(&Defect::ShellName) {
            let from_the_shell =
                |line: &String| line.starts_with("cmp: ") || line.starts_with("sh: ");
            expected_stderr.retain(|line| status != 0 && !from_the_shell(line));
        }
        if defects.contains(&Defect::LongName) {
            expected_stderr.retain(|line| !line.contains("File name too long"));
        }
        assert_eq!(stderr, expected_stderr, "{context}, run {run}");
        assert_eq!(stdout, expected_stdout, "{context}, run {run}");
        assert_eq!(output.status.code(), Some(status), "{context}, run {run}");
    }
}

fn reduce_slot_to_its_chunk(line: &mut String) {
    if let Some(slot) = line.strip_prefix("slot ").and_then(|rest| rest.strip_suffix("\\n")) {
        *line = format!("slot {}\\n", slot.parse::<usize>().unwrap() % model::SLOTS_PER_CHUNK);
    }
}

fn escaped(bytes: &[u8]) -> Vec<String> {
    bytes
        .split_inclusive(|&byte| byte == b'\n')
        .map(|line| line.escape_ascii().to_string())
        .collect()
}

/// The rows under the heading of a tab-separated file.
fn table(path: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    let rows = text.lines().skip(1).filter(|line| !line.is_empty());
    rows.map(|line| line.split('\t').map(String::from).collect()).collect()
}

fn recorded_files(expected: &Path) -> Files {
    let file =
        |row: Vec<String>| (model::decode(&row[1]), fs::read(expected.join(&row[0])).unwrap());
    table(&expected.join("index.tsv")).into_iter().map(file).collect()
}

fn written_files(folder: &Path) -> Files {
    let expand =
        |path: std::path::PathBuf| if path.is_dir() { common::entries(&path) } else { vec![path] };
    let paths = common::entries(folder).into_iter().flat_map(expand);
    let name = |path: &Path| path.strip_prefix(folder).unwrap().as_os_str().as_bytes().to_vec();
    paths.map(|path| (name(&path), fs::read(&path).unwrap())).collect()
}

#[test]
fn term_sizes() {
    let rows = table(&common::source("c-tests/cases/mercury/term-size.tsv"));
    for &route in &ROUTES[..3] {
        let program = Program::build("outcome", route);
        for row in &rows {
            let [era, name, number, location, variant, outcome, status, message] = &row[..] else {
                panic!("{row:?}");
            };
            let output =
                program.command().args([&era[1..], name, number, location, variant]).output();
            let output = output.unwrap();
            let expected = match outcome.as_str() {
                "fatal" => (String::new(), message.replace("\\n", "\n"), status.parse().unwrap()),
                "signal" => {
                    let message = "MR_term_size: type variable 513 is not a parameter of its type";
                    (String::new(), format!("Mercury runtime: {message}\n"), 1)
                }
                "size_slot" | "follows_arg_type" => ("41\n".into(), String::new(), 0),
                size => (format!("{size}\n"), String::new(), 0),
            };
            let [stdout, stderr] =
                [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
            let actual = (stdout, stderr, output.status.code().unwrap_or(-1));
            assert_eq!(actual, expected, "{route:?}: {row:?}");
        }
    }
}

#[test]
fn the_header_has_the_layouts_of_every_version() {
    let header = fs::read_to_string(common::source("include/dropstat/mercury.h")).unwrap();
    let declares = |name: &str| {
        header.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
    };
    let mut checks = Vec::new();
    for row in table(&common::source("c-tests/cases/mercury/layouts.tsv")) {
        let [era, item, field, value, size] = &row[..] else { panic!("{row:?}") };
        let is_struct = header.contains(&format!("struct {item} {{"));
        // These two grew; the header has the newer of one and the older of the other.
        let has_other_size = match item.as_str() {
            "MR_DuPtagLayout" => era.as_str() < "v17",
            "MR_NotagFunctorDesc" => era.as_str() >= "v16",
            _ => false,
        };
        checks.push(match field.as_str() {
            "sizeof" if is_struct && !has_other_size => format!("sizeof({item}) == {size}"),
            "alignof" if is_struct => format!("_Alignof({item}) == {size}"),
            "sizeof" | "alignof" => continue,
            _ if !declares(field) => continue,
            _ if is_struct => format!(
                "offsetof({item}, {field}) == {value} && sizeof((({item} *)0)->{field}) == {size}"
            ),
            _ => format!("{field} == {value}"),
        });
    }
    assert!(checks.len() > 250, "only {} rows were recognised", checks.len());
    let checks: String =
        checks.iter().map(|check| format!("_Static_assert({check}, \"\");\n")).collect();
    let folder = common::scratch();
    let source = folder.path().join("layouts.c");
    fs::write(&source, format!("#include <stddef.h>\n#include <dropstat/mercury.h>\n{checks}"))
        .unwrap();
    common::c_compiler("gcc").arg("-fsyntax-only").arg(source).succeed();
}

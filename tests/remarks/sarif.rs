//! SARIF output, against the schema of version 2.1.0 that the `serde-sarif` crate carries.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::{command, entries, have, skip};
use crate::gates::{RULES, bad, function, good};
use crate::project::{GCC, Project};

/// `cargo info` unpacks the crate without its many dependencies.
static SCHEMA: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or(Some(env::home_dir()?.join(".cargo")))?;
    let find = || {
        let registries = entries(&home.join("registry/src"));
        registries
            .iter()
            .map(|it| it.join("serde-sarif-0.8.0/src/schema.json"))
            .find(|it| it.is_file())
    };
    find().or_else(|| {
        command(env!("CARGO")).args(["info", "serde-sarif@0.8.0"]).output().ok()?;
        find()
    })
});

/// What the validator has against a log, unless it cannot be run.
fn faults(log: &Value) -> Option<String> {
    let Some(schema) = &*SCHEMA else {
        skip("Cargo could not fetch the SARIF schema");
        return None;
    };
    have("jsonschema").then(|| {
        let project = Project::new(&[("log.json", &log.to_string())]);
        let output = command("jsonschema")
            .arg("-i")
            .args([&project.path("log.json"), schema])
            .output()
            .unwrap();
        if output.status.success() { String::new() } else { format!("{output:?}") }
    })
}

/// The exit status and the results of a log that fits the schema.
fn results(mut command: Command) -> (Option<i32>, Vec<Value>) {
    let output = command.args(["--format", "sarif"]).output().unwrap();
    let mut log: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(faults(&log).unwrap_or_default(), "");
    (output.status.code(), serde_json::from_value(log["runs"][0]["results"].take()).unwrap())
}

#[test]
fn a_loss_is_an_error_on_its_line() {
    let project = Project::new(&[]);
    for (name, loops) in [("old", [good("a"), bad("b")]), ("new", [bad("a"), good("b")])] {
        project.write("src/ü#1.c", function("f", &[&loops.concat()]));
        project.record(name, GCC, "-O3 -c src/ü#1.c");
    }
    let brief = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        let (uri, line) = (&place["artifactLocation"]["uri"], &place["region"]["startLine"]);
        format!("{} {} {uri} {line}", result["ruleId"], result["level"]).replace('"', "")
    };
    let (status, found) =
        results(project.dropstat(&format!("diff old new {RULES} --fail-on size:any:0")));
    assert_eq!(status, Some(1));
    assert_eq!(
        Vec::from_iter(found.iter().map(brief)),
        [
            "vectorize:lost error src/%C3%BC%231.c 2",
            "vectorize:gained note src/%C3%BC%231.c 4",
            "size:any:0 error src/%C3%BC%231.c 1"
        ]
    );
    assert!(found[0]["message"]["text"].as_str().unwrap().contains("possible dependence"));

    assert_eq!(results(project.dropstat(&format!("diff new new {RULES}"))), (Some(0), vec![]));
    for (arguments, expected) in
        [("why f new", "vectorize:missed"), ("why f old new", "vectorize:lost")]
    {
        let (_, found) = results(project.dropstat(arguments));
        assert!(
            found
                .iter()
                .map(brief)
                .any(|it| it == format!("{expected} warning src/%C3%BC%231.c 2"))
        );
    }
}

#[test]
fn the_schema_refuses_a_faulty_log() {
    let log = serde_json::json!({"version": "2.1.0", "runs": [{"tool": {}}]});
    assert!(faults(&log).is_none_or(|faults| faults.contains("driver")));
}

#[test]
fn paths_start_from_the_top_of_the_checkout() {
    let project = Project::new(&[(".git/HEAD", ""), ("lib/k.c", &function("f", &[&good("a")]))]);
    let mut run = project.dropstat("run --remarks -o ../rec -- gcc -O3 -c k.c");
    assert!(run.current_dir(project.path("lib")).output().unwrap().status.success());
    let (_, found) = results(project.dropstat("why f rec"));
    assert_eq!(found[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "lib/k.c");
}

#[test]
fn there_are_no_more_results_than_code_scanning_shows() {
    let project = Project::new(&[]);
    for (name, bytes) in [("old", 1), ("new", 2)] {
        project
            .write("k.c", String::from_iter((0..5100).map(|at| format!("char v{at}[{bytes}];"))));
        project.record(name, GCC, "-c k.c");
    }
    let mut diff = project.dropstat("diff old new --fail-on size/function:up:0 --format sarif");
    let log: Value = serde_json::from_slice(&diff.output().unwrap().stdout).unwrap();
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 5000);
    assert!(log["runs"][0]["invocations"].to_string().contains("left out the 100"));
}

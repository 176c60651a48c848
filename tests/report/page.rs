//! The `--html` page, in headless Chromium.

use std::fs;

use serde_json::{Value, json};

use crate::common::{self, Run};
use crate::{AWKWARD_NAMES, Desk, named_recording, recording, timed_recording, writer};

/// What the page shows at first and after each step, or `None` without a browser.
fn visit(desk: &Desk, arguments: &str, steps: &[[&str; 2]]) -> Option<Vec<Value>> {
    desk.run(&format!("{arguments} --html page.html")).ends(0);
    if !common::have("chromium") {
        return None;
    }
    let visitor = format!(
        r#"<script type="text/plain" id="steps">{}</script><script type="text/plain" id="seen"></script>
        <script type="module">{}</script></body>"#,
        json!(steps),
        include_str!("visitor.js")
    );
    let page = fs::read_to_string(desk.path("page.html")).unwrap();
    desk.put("page.html", page.replace("</body>", &visitor));
    let mut browser = common::command("chromium");
    // The sandbox does not start as root, which is how containers run tests.
    browser.args(["--headless", "--no-sandbox", "--disable-background-networking"]);
    browser.args(["--virtual-time-budget=5000", "--dump-dom", "--user-data-dir=profile"]);
    let dom = browser.arg(desk.path("page.html")).current_dir(desk.path("")).text();
    let (_, seen) = dom.split_once(r#"id="seen">"#).unwrap();
    let (seen, _) = seen.split_once("</script>").unwrap();
    Some(serde_json::from_str(seen).expect("the visitor should have finished"))
}

#[test]
fn a_report_drills_down_sorts_and_searches() {
    let desk = Desk::new();
    desk.put("1.dropstat", named_recording(&AWKWARD_NAMES));
    desk.put("2.dropstat", recording("b.c", &[("f", "ccp1", "Depth", Some(3), 64)]));
    let steps = [
        ["sort", "pass"],
        ["open", "fre"],
        ["open", "Eliminated"],
        ["search", "SCRIPT"],
        ["back", ""],
    ];
    let Some(seen) = visit(&desk, "report .", &steps) else { return };
    assert_eq!(seen[0]["rows"], json!(["fre|136|68.0%", "ccp|64|32.0%"]));
    assert_eq!((&seen[0]["bars"], &seen[0]["histograms"]), (&json!(4), &json!(["ccp › Depth"])));
    assert_eq!(seen[1]["rows"], json!(["ccp|64|32.0%", "fre|136|68.0%"]));
    assert_eq!(seen[2]["rows"], json!(["Eliminated|136|100.0%"]));
    assert_eq!(seen[3]["rows"].as_array().unwrap().len(), AWKWARD_NAMES.len());
    let markup = str::from_utf8(AWKWARD_NAMES[0]).unwrap();
    assert_eq!(seen[4]["rows"], json!([format!("{markup}|1|0.7%")]));
    assert_eq!(seen[4]["images"], 0);
    assert_eq!(seen[5], seen[2]);
}

#[test]
fn a_diff_shows_changes_in_time() {
    let desk = Desk::new();
    desk.put(
        "old.dropstat",
        timed_recording(&[("f", "fre", 100), ("f", "ira", 5), ("g", "dse", 1)]),
    );
    desk.put("new.dropstat", timed_recording(&[("f", "fre", 40), ("f", "ira", 5)]));
    let Some(seen) = visit(&desk, "diff old.dropstat new.dropstat --time", &[]) else { return };
    let rows = ["fre|100.0 ms|40.0 ms|down 60.0 ms|-60.0%", "dse|1.00 ms|0 ns|down 1.00 ms|gone"];
    assert_eq!(seen[0]["rows"], json!(rows));
}

#[test]
fn a_large_build_is_folded_and_its_totals_stay_exact() {
    let desk = Desk::new();
    let mut writer = writer("gcc", "a.c", &[("f", "big", "Huge", None, i64::MAX)]);
    let pass = writer.pass(b"fre", b"fre1");
    let counters: Vec<_> =
        (0..100).map(|n| writer.counter(pass, format!("c{n}").as_bytes())).collect();
    for function in 0..3000 {
        writer.function(format!("f{function}").as_bytes());
        counters.iter().for_each(|&counter| writer.count(counter, None, 1));
    }
    desk.put("1.dropstat", writer.finish());
    let Some(seen) = visit(&desk, "report .", &[["open", "fre"], ["open", "c1"]]) else { return };
    assert_eq!(
        seen[0]["rows"],
        json!(["big|9,223,372,036,854,775,807|100.0%", "fre|300,000|0.0%"])
    );
    assert_eq!(seen[0]["tabs"], json!(["By pass", "By counter"]));
    assert_eq!(seen[2]["rows"][0], "(all others)|501|16.7%");
    assert_eq!(seen[2]["rows"].as_array().unwrap().len(), 100);
}

#[test]
fn a_page_says_how_it_was_filtered() {
    let desk = Desk::new();
    desk.put("1.dropstat", recording("b.c", &[("f", "ccp1", "Deleted", None, 1)]));
    desk.run("report . --pass ccp --unit !<b> --no-probes --html page.html").ends(0);
    let page = fs::read_to_string(desk.path("page.html")).unwrap();
    let (_, filters) = page.split_once("Filtered by --unit ").unwrap();
    let filters = filters.split_once('<').unwrap().0;
    assert!(filters.contains("!&lt;b&gt;") && filters.ends_with(" --no-probes."), "{filters}");
}

//! What the `--html` page holds before any script runs. `tests/page` has it in browsers.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::{Desk, recording, timed_recording};

fn page(desk: &Desk) -> String {
    fs::read_to_string(desk.path("page.html")).unwrap()
}

#[test]
fn a_page_says_how_it_was_filtered() {
    let desk = Desk::new();
    desk.put("1.dropstat", recording("b.c", &[("f", "ccp1", "Deleted", None, 1)]));
    desk.run("report . --pass ccp --unit !<b> --no-probes --html page.html").ends(0);
    let page = page(&desk);
    let (_, filters) = page.split_once("Filtered by --unit ").unwrap();
    let filters = filters.split_once('<').unwrap().0;
    assert!(filters.contains("!&lt;b&gt;") && filters.ends_with(" --no-probes."), "{filters}");
}

#[test]
fn every_page_names_its_measure_and_what_its_totals_lack() {
    let desk = Desk::new();
    desk.put("in/1.dropstat", timed_recording(&[("f", "fre", 1)]));
    desk.put("in/2.partial", "").put("in/3.dropstat", "damaged");
    for (command, title) in [
        ("report in", "dropstat report: counts in in"),
        ("report in --time", "dropstat report: times in in"),
        ("diff in in --time", "dropstat diff: times in in → in"),
        ("summary in", "dropstat summary: in"),
        ("summary in in", "dropstat summary: in → in"),
    ] {
        desk.run(&format!("{command} --html page.html")).ends(2);
        let page = page(&desk);
        assert!(page.contains(&format!("<title>{title}</title>")), "{command}");
        let (header, _) = page.split_once("</header>").unwrap();
        for warning in ["1 compile is missing", "1 file could not be read"] {
            assert!(header.contains(warning), "{command} lacks {warning:?}");
        }
    }
}

#[test]
fn a_pipe_gives_the_same_page_as_a_file() {
    let desk = Desk::new();
    let bytes = recording("b.c", &[("f", "ccp1", "Deleted", None, 1)]);
    let body = || page(&desk).split_once("<main>").unwrap().1.to_owned();
    // The page names its input, so both have one name.
    let mut command = desk.put("1.dropstat", &bytes).command("report /dev/stdin --html page.html");
    let file = fs::File::open(desk.path("1.dropstat")).unwrap();
    assert!(command.stdin(file).stdout(Stdio::null()).status().unwrap().success());
    let from_file = body();

    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&bytes).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(body() == from_file);
}

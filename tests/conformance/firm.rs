//! libFirm's cases, through `c-tests/firm/replay.c` and every route.

#[path = "../common/firm.rs"]
mod routes;

use std::fs::{self, File};

use routes::{Build, Route};

use crate::common::{Run, scratch};
use crate::{Host, cases};

#[test]
fn snapshots_and_tables_match_the_original_on_every_route() {
    let cases = cases(Host::Firm);
    if cases.is_empty() {
        return;
    }
    let build = Build::new("replay.c");
    for route in Route::all() {
        let replay = build.link(route);
        for case in &cases {
            let (folder, trace) = (scratch(), File::open(case.join("trace.txt")).unwrap());
            let actual = replay.command().current_dir(&folder).stdin(trace).succeed().stdout;
            let expected = fs::read(case.join("expected.txt")).unwrap();
            let [actual_text, expected_text] =
                [&actual, &expected].map(|it| String::from_utf8_lossy(it));
            for (number, (actual, expected)) in
                (1..).zip(actual_text.lines().zip(expected_text.lines()))
            {
                assert_eq!(actual, expected, "{case:?}, {route:?}, line {number}");
            }
            assert!(actual == expected, "{case:?}, {route:?}: the outputs end differently");
        }
    }
}

//! A failed export says why, and loses nothing.

use dropstat::record::{Combine, Measure};

use crate::common::{self, Run};
use crate::{CPU, Site, compile, contents};

const EXPORTS: [&str; 3] = [
    "export --format trace -o out/trace",
    "export --format folded -o out/folded",
    "export --format parquet --build 1 -o out",
];

fn exported() -> Site {
    let site = Site::new();
    let mut writer = compile("a.c", Some([0, 9]), &[(&["x.h"], 1)]);
    let peak = Measure { name: "peak", unit: "bytes", combine: Combine::Maximum, ..CPU };
    writer.measure(peak);
    site.put("dropstat.out/a.dropstat", writer.finish());
    site.put("out/other", "kept");
    EXPORTS.iter().for_each(|export| drop(site.dropstat(export).succeed()));
    site
}

#[test]
fn a_full_disk_leaves_the_earlier_export() {
    let site = exported();
    let before = contents(&site.path(""));
    for export in EXPORTS {
        let mut shell = common::command("sh");
        shell.args(["-c", &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {export}")]);
        shell.arg(env!("CARGO_BIN_EXE_dropstat")).current_dir(site.path(""));
        let output = shell.output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{output:?}");
    }
    assert_eq!(contents(&site.path("")), before);
}

#[test]
fn damaged_input_is_named_and_replaces_nothing() {
    let site = exported();
    let whole = compile("b.c", Some([0, 9]), &[(&["y.h"], 1)]).finish();
    site.put("dropstat.out/b.dropstat", &whole[..whole.len() - 3]);
    let before = contents(&site.path(""));
    EXPORTS.iter().for_each(|export| site.expect(export, 2, "is left as it was"));
    assert_eq!(contents(&site.path("")), before);
    site.expect("export --format folded -o new", 2, "b.dropstat");
    assert_eq!(site.read("new"), "a.c;parsing;x.h 1000000\n");
}

#[test]
fn a_request_that_cannot_be_met_changes_nothing() {
    let site = exported();
    let before = contents(&site.path(""));
    for (options, words) in [
        ("folded -o out/folded --measure peak", "is a maximum"),
        ("folded -o out/folded --measure size", "no size in"),
        ("folded -o out/folded --by haeder", "has no key 'haeder'"),
        ("folded -o out/folded --where section=text", "has no key 'section'"),
        ("folded -o dropstat.out/a.dropstat", "is an input or a recording"),
        ("folded -o out", "it is a folder"),
        ("trace -o out/trace --measure peak", "a trace shows time"),
        ("trace -o out/trace --package p", "are for --format parquet"),
        ("trace -o out/trace nowhere", "nothing to read"),
        ("parquet -o out/other", "cannot write"),
        ("parquet -o -", "a folder of tables"),
    ] {
        site.expect(&format!("export --format {options}"), 2, words);
    }
    assert_eq!(contents(&site.path("")), before);
}

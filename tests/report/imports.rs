//! The files that compilers and linkers write by themselves.

mod names;
mod objects;
mod traces;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::Desk;
use crate::common::{self, Run};

const NAMES: &str = include_str!("samples/names.statistics");
const RELEASE_CLANG: &str = include_str!("samples/release-clang.stats");
const EVERY_KEY: &str = "--by unit,function,pass,instance,counter,value";

#[test]
fn reads_each_mode_of_the_real_compiler() {
    if !common::have("gcc") {
        return;
    }
    let desk = Desk::new();
    for (folder, mode) in [("plain", ""), ("stats", "-stats"), ("details", "-details")] {
        fs::create_dir(desk.path(folder)).unwrap();
        let mut gcc = common::command("gcc");
        gcc.current_dir(desk.path(folder)).args(["-O2", "-S", &format!("-fdump-statistics{mode}")]);
        gcc.arg(common::lua_sources().join("lfunc.c")).succeed();
    }
    let rows = |folder| desk.rows(&format!("report {folder} --by unit,instance,counter,value"));
    assert!(rows("stats").len() > 20);
    assert_eq!(rows("details"), rows("stats"));
    for folder in ["plain", "stats"] {
        let mut files = common::entries(&desk.path(folder));
        files.retain(|file| file.extension().unwrap() == "statistics");
        let dump = fs::read_to_string(&files[0]).unwrap();
        let count = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap();
        let sum: i64 = dump.lines().map(count).sum();
        assert_eq!(desk.rows(&format!("report {folder} --by unit")), [format!("lfunc.c,{sum}")]);
    }
}

#[test]
fn takes_unescaped_names_apart() {
    let desk = Desk::new();
    let dump = r#"250 rtl pre "a == b" "operator"" _km" 2
250 rtl pre "a == b" "operator"" _km" -5
7 *free "depth == -3" "operator==" 1
-1 none "outside" "(nofn)" 9
8 ipa "cloned" "(nofn)" 4
"#;
    desk.put("d/a.c.339t.statistics", dump).put("names.statistics", NAMES);
    assert_eq!(
        desk.rows(&format!("report . --unit d/* {EVERY_KEY}")),
        [
            "d/a.c,,ipa,ipa.8,cloned,,4",
            "d/a.c,operator==,*free,*free.7,depth,-3,1",
            r#"d/a.c,"operator"""" _km",rtl pre,rtl pre.250,a == b,,-3"#,
        ]
    );
    let functions = desk.json("report names.statistics --by function --sort key");
    let functions: Vec<_> =
        functions.as_array().unwrap().iter().map(|row| &row["function"]).collect();
    assert_eq!(functions, ["g", "größe", "operator\"\"_km"]);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for (name, text) in [("a.statistics", NAMES), ("a.txt", NAMES), ("a.stats", RELEASE_CLANG)] {
        let desk = Desk::new();
        let read = |bytes: &[u8]| desk.put(name, bytes).rows(&format!("report {name} {EVERY_KEY}"));
        let clean = read(text.as_bytes());
        assert!(clean.len() > 5);
        let marked = format!("\u{feff}{text}");
        let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&utf16), clean);
        let spaced = format!("\n{}", text.replace('\n', "\n \n"));
        for variant in [marked, spaced, text.replace('\n', "\r\n"), text.trim_end().into()] {
            assert_eq!(read(variant.as_bytes()), clean);
        }
    }
}

#[test]
fn a_bad_line_is_reported_with_its_file_and_number() {
    let desk = Desk::new();
    let good = r#"1 fre "a" "f" 1"#;
    let cut = (1..good.len()).map(|length| &good[..length]);
    for bad in cut.chain([r#"x fre "a" 1"#, r#"1 fre "a" 99999999999999999999"#, r#"1 "a" 1"#]) {
        desk.put("a.statistics", format!("{good}\n\n{bad}"));
        desk.run("report a.statistics").ends(2).says("a.statistics: line 3: expected");
    }
    desk.put("a.statistics", format!("{good}\r{good}\r"));
    desk.run("report a.statistics").ends(2).says("LF or CRLF");
    desk.put("a.stats", "{\n\"a.b\": 1,\n\"a.c\": \"x\"\n}");
    desk.run("report a.stats").ends(2).says("a.stats: line 3: ");
}

#[test]
fn reads_from_a_pipe() {
    let desk = Desk::new();
    let mut report = desk.command("report /dev/stdin --by pass --format csv");
    let mut report = report.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    report.stdin.take().unwrap().write_all(b"1 fre \"a\" 3\n").unwrap();
    assert_eq!(report.wait_with_output().unwrap().stdout, b"pass,count\nfre,3\n");
}

#[test]
fn llvm_keys_repeat_and_timers_are_not_counts() {
    let desk = Desk::new();
    let stats = r#"{
        "gvn.NumGVNLoad": 2, "licm.NumHoisted": 4, "gvn.NumGVNLoad": 3,
        "time.pass.GVNPass.wall": 9.0e-01, "time.pass.GVNPass.user": 2.0e-03,
        "time.pass.GVNPass.sys": 1.0e-03, "time.pass.GVNPass.mem": 4096
    }"#;
    desk.put("a.stats", stats);
    assert_eq!(desk.rows("report ."), ["gvn,NumGVNLoad,5", "licm,NumHoisted,4"]);
    assert_eq!(
        desk.json("report . --time"),
        json!([{"pass": "pass.GVNPass", "nanoseconds": 3_000_000}])
    );
    assert!(!desk.run("report .").stderr.contains("release"));
    desk.put("a.stats", RELEASE_CLANG);
    desk.run("report .").ends(0).says("a release build of clang").prints("NumFileLookups");
}

#[test]
fn llvm_compiles_may_share_a_file_and_their_maxima_do_not_add_up() {
    let desk = Desk::new();
    let compile =
        |n| format!("{{\n\t\"sroa.MaxPartitionsPerAlloca\": {n},\n\t\"a.NumSMinMax\": {n}\n}}\n");
    desk.put("a.stats", compile(2) + &compile(5)).put("b.stats", compile(4));
    assert_eq!(desk.rows("report ."), ["a,NumSMinMax,11", "sroa,MaxPartitionsPerAlloca,5"]);
    desk.put("a.stats", compile(2) + "{\n");
    desk.run("report a.stats").ends(2).says("a.stats: line 6: ");
}

#[test]
fn a_bare_event_of_an_old_libfirm_counts_once() {
    let desk = Desk::new();
    desk.put("a.ev", "E;lv_chk_no_dom;0\nE;lv_chk_no_dom;0\nE;spill_spills;0\nE;spill_spills;1\n");
    assert_eq!(desk.rows("report a.ev --by counter"), ["lv_chk_no_dom,2", "spill_spills,1"]);
    desk.put("a.ev", "E;a;1\rE;b;2\r").run("report a.ev").ends(2).says("not in CR alone");
}

#[test]
fn an_empty_dump_is_remarked_on() {
    for name in ["a.c.339t.statistics", "a.ev"] {
        Desk::new().put(name, "\n").run("report .").ends(0).says("is empty");
    }
}

#[test]
fn reads_the_stack_usage_of_both_compilers() {
    let source = "int fixed(int i) { volatile char a[4000]; a[i] = 1; return a[0]; }
        int varying(int n) { volatile char a[n]; a[0] = 1; return a[0]; }";
    for compiler in ["gcc", "clang"].into_iter().filter(|compiler| common::have(compiler)) {
        let desk = Desk::new();
        desk.put("a:b.c", source);
        let mut compile = common::command(compiler);
        compile.current_dir(desk.path(".")).args(["-O2", "-c", "-fstack-usage", "a:b.c"]).succeed();
        let written = fs::read_to_string(desk.path("a:b.su")).unwrap();
        let bytes = |name| {
            let line = written.lines().find(|line| line.contains(name)).unwrap();
            line.split('\t').nth(1).unwrap().parse::<i64>().unwrap()
        };
        assert_eq!(
            desk.json("report . --measure stack"),
            json!([
                {"measure": "stack", "function": "fixed", "bytes": bytes("fixed"), "lower_bound": false},
                {"measure": "stack", "function": "varying", "bytes": bytes("varying"), "lower_bound": true},
            ])
        );
    }
}

#[test]
fn stack_usage_keeps_the_names_that_gcc_printed() {
    let desk = Desk::new();
    let frames = include_str!("samples/frames.su");
    desk.put("a.su", frames).put("b.su", frames.replace("\t8\t", "\t24\t").replace('\n', "\r\n"));
    let rows = desk.json("report . --measure stack");
    let bytes = |name| {
        &rows.as_array().unwrap().iter().find(|row| row["function"] == name).unwrap()["bytes"]
    };
    for name in ["int A::operator>(int)", "int A::operator()(int)", "frames.cc:2:5:)"] {
        assert_eq!(bytes(name), 24);
    }
    desk.put("a.su", &frames[..frames.len() - 3]);
    desk.run("report . --measure stack").ends(2).says("a.su: line 6: expected");
}

#[test]
fn a_dump_with_no_stack_usage_beside_it_is_named() {
    let desk = Desk::new();
    let dump = "47 fre \"Eliminated\" \"a\" 3\n";
    desk.put("a.c.339t.statistics", dump).put("b.c.339t.statistics", dump);
    desk.put("a.su", "a.c:1:5:a\t16\tstatic\n");
    desk.run("report . --measure stack").ends(0).says("b.c");
}

#[test]
fn stack_usage_may_have_a_vendor_s_qualifiers() {
    let desk = Desk::new();
    let frames = [("a", "static"), ("b", "dynamic"), ("c", "dynamic,bounded")]
        .map(|(name, kind)| format!("k.c:1:5:{name}\t16\t{kind},ignoring_inline_asm\n"));
    desk.put("k.su", frames.concat());
    assert_eq!(desk.rows("report k.su --measure stack"), ["a,16,false", "b,16,true", "c,16,false"]);
}

#[test]
fn a_dump_with_events_and_totals_counts_each_event_once() {
    if !common::have("gcc") {
        return;
    }
    let desk = Desk::new();
    let rows = |option: &str| {
        let mut gcc = common::command("gcc");
        gcc.current_dir(desk.path(".")).args(["-O2", "-S", option]);
        gcc.arg(common::lua_sources().join("lfunc.c")).succeed();
        desk.rows(&format!("report . {EVERY_KEY}"))
    };
    let events = rows("-fdump-statistics-details");
    assert!(events.len() > 100);
    for both in ["details-stats", "stats-details", "all"] {
        assert_eq!(rows(&format!("-fdump-statistics-{both}")), events, "{both}");
    }
}

#[test]
fn what_probes_leave_in_a_build_folder_is_not_the_build_s() {
    let trace = include_str!("samples/clang-22-trace.json");
    let probes = [
        "CMakeFiles/3.25.1/CompilerIdC/a-CMakeCCompilerId",
        "CMakeFiles/_CMakeLTOTest-C/bin/CMakeFiles/foo.dir/foo.c",
        "meson-private/sanitycheckc",
        "conftest",
        "sub/a-conftest",
    ];
    for (extension, text, measure) in [
        ("su", "k.c:1:5:f\t16\tstatic\n", "stack"),
        ("c.339t.statistics", NAMES, "count"),
        ("stats", RELEASE_CLANG, "count"),
        ("json", trace, "cpu"),
    ] {
        let desk = Desk::new();
        for stem in probes.into_iter().chain(["own"]) {
            desk.put(format!("{stem}.{extension}"), text);
        }
        let units = |path| desk.rows(&format!("report {path} --measure {measure} --by unit"));
        assert!(matches!(&units(".")[..], [only] if only.starts_with("own")), "{:?}", units("."));
        assert!(units("meson-private")[0].starts_with("sanitycheckc"));
    }
}

//! A baseline is a recording.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use dropstat::record::{Combine, Field, FrameId, Key, KeyKind, Measure};

use crate::compiled::{framed, looping};
use crate::{AWKWARD_NAMES, Desk, common, named_recording, writer};

const SHARED: &str = "template <class T> __attribute__((noinline)) T twice(T t) { return t + t; }
    struct S { S(); int n; };";

fn project(options: &str) -> Desk {
    let desk = Desk::new();
    desk.put("s.h", SHARED);
    let a = "#include \"s.h\"\nS::S() : n(twice(3)) {}\nint a(int n) { return twice(n); }";
    let b =
        "#include \"../s.h\"\nint b(int n) { char v[n]; asm(\"\" :: \"r\"(v)); return twice(n); }";
    let c = looping("add") + &framed("step", "c", 300);
    desk.build(
        "rec",
        &format!("--remarks {options}"),
        &[("a.cc", a), ("lib/b.cc", b), ("c.c", &c)],
    );
    desk.run("export rec --format baseline -o base").ends(0);
    desk
}

/// Asks the recording and its baseline, which stand where the `@` is.
#[track_caller]
fn assert_same(desk: &Desk, question: &str) {
    let [recorded, saved] =
        ["rec", "base"].map(|it| desk.run(&question.replace('@', it)).ends(0).stdout);
    assert!(recorded.lines().count() > 1, "{question}: {recorded}");
    assert_eq!(saved, recorded, "{question}");
}

#[test]
fn the_same_build_gives_the_same_bytes_wherever_it_ran() {
    let [first, second] = [project("-- gcc -O3"), project("--time -- gcc -O3")];
    let bytes = fs::read_to_string(first.path("base")).unwrap();
    assert_eq!(bytes, fs::read_to_string(second.path("base")).unwrap());
    assert!(
        bytes.contains("_Z5twiceIiET_S0_") && !bytes.contains(first.path("").to_str().unwrap())
    );
    assert_eq!(first.run("export base --format baseline -o -").stdout, bytes);
    serde_json::from_str::<serde_json::Value>(&bytes).unwrap();
}

#[test]
fn every_command_answers_from_it_as_from_the_recording() {
    let desk = project("-- gcc -O3");
    for (measure, keys) in [
        ("count", "unit,function,pass,instance,counter,value"),
        ("size", "source,section"),
        ("size", "folder"),
        ("stack", "unit,function"),
        ("remarks", "function,file,line,kind,outcome,reason,callee"),
    ] {
        for rest in [
            format!("--by {keys} --format json"),
            "--function a* --format csv".into(),
            "--top 0".into(),
        ] {
            assert_same(&desk, &format!("report @ --measure {measure} {rest}"));
        }
    }
    assert_same(&desk, "why add @ --format json");
    assert_same(&desk, "export @ --format folded --measure size -o -");
    desk.build("other", "--remarks -- gcc -O1", &[("c.c", &looping("add"))]);
    assert_same(&desk, "diff @ other --measure size");
    assert_same(&desk, "why add @ other");
    desk.run("diff base other").prints("-O3 → -O1");
    desk.run("summary base --html page.html").ends(0).prints("3 units, compiled by GCC");
    desk.run("export base --format parquet -o tables").ends(0).says("wrote 9 tables");
    desk.run("report base --measure cpu").ends(2).says("a baseline holds only");
    desk.run("export rec --format baseline --measure cpu -o -")
        .ends(2)
        .says("differs from run to run");
}

#[test]
fn it_keeps_any_name_any_declared_measure_and_the_calls_for_fit() {
    let desk = Desk::new();
    let mut own = writer("gcc", "a.c", &[]);
    let keys = &[Key::new("header", KeyKind::Chain), Key::new("line", KeyKind::Number)];
    let (combine, default_keys) = (Combine::Sum, "header");
    let steps = own.measure(Measure {
        name: "steps",
        unit: "count",
        about: "steps",
        combine,
        sampling_period: 0,
        default_keys,
        keys,
    });
    let [a, b, shared] = ["a.h", "b.h", "shared.h"].map(|name| own.text(name.as_bytes()));
    let [a, b] = [a, b].map(|name| own.frame(FrameId::default(), name));
    let shared = own.frame(a, shared);
    own.link(shared, b);
    for (frame, line, value) in [(a, None, 1), (b, Some(-3), 20), (shared, Some(4), 300)] {
        own.row(steps, &[Field::Chain(frame), Field::Number(line)], value);
    }
    let calls: String = (1..60).map(|size| format!("{} {size} 0 {size}\n", size * size)).collect();
    desk.put("rec/1.dropstat", own.finish()).put("rec/2.dropstat", named_recording(&AWKWARD_NAMES));
    desk.put("rec/ComplexityData/f", calls).put("rec/ComplexityArgs/f", "X profiled_input\n");
    desk.run("export rec --format baseline -o base").ends(0);
    assert_same(&desk, "report @ --by function --format json");
    assert_same(&desk, "report @ --measure steps --by header,line --format json");
    assert_same(&desk, "fit @ --format csv");
    assert_eq!(desk.rows("report base --measure steps --where header=b.h"), ["b.h,20,320,1"]);
}

#[test]
fn it_opens_under_any_name_reformatted_or_from_a_pipe() {
    let desk = project("-- gcc -O2");
    let text = fs::read_to_string(desk.path("base")).unwrap();
    let expected = desk.rows("report rec --measure size");
    let pretty = format!("{:#}", serde_json::from_str::<serde_json::Value>(&text).unwrap());
    for (name, text) in [
        ("b.dropstat", text.replace('\n', "\r\n")),
        ("b.stats", format!("\u{feff}{text}")),
        ("b.su", pretty),
    ] {
        assert_eq!(desk.put(name, text).rows(&format!("report {name} --measure size")), expected);
    }
    desk.run("export rec --format baseline -o b.dropstat").ends(0);

    let mut command = desk
        .command("diff /dev/stdin rec --html page.html --fail-on *:*:any:0 --fail-on size:any:0");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success() && desk.path("page.html").exists());
}

#[test]
fn a_damaged_one_is_refused_with_its_line() {
    let desk = project("-- gcc -O2");
    let text = fs::read_to_string(desk.path("base")).unwrap();
    let lines: Vec<_> = text.lines().collect();
    let conflict = [&lines[..9], &["<<<<<<< HEAD"], &lines[9..]].concat().join("\n");
    for (text, fault) in [
        (lines[..lines.len() - 1].join("\n"), "cut short"),
        (conflict, "line 10"),
        (text.replacen(": 1,", ": 2,", 1), "upgrade dropstat"),
        (text.replacen("\"text\",", "", 1), "does not fit"),
    ] {
        desk.put("bad", text).run("diff bad rec --fail-on size:up:1%").ends(2).says(fault);
    }
}

#[test]
fn the_first_version_still_opens_whole() {
    let desk = Desk::new();
    let [base, recording] = ["v2/baseline.json", "v2/recording"]
        .map(|it| common::source(&format!("tests/fixtures/{it}")));
    for (measure, keys) in [
        ("count", "unit,function,instance,counter,value"),
        ("size", "function,section"),
        ("stack", "function"),
    ] {
        let [saved, recorded] = [&base, &recording].map(|it| {
            desk.rows(&format!("report {} --measure {measure} --by {keys}", it.display()))
        });
        assert!(!saved.is_empty() && saved == recorded, "{measure}");
    }
}

#[test]
fn a_page_that_cannot_be_written_leaves_the_earlier_one() {
    let desk = project("-- gcc -O2");
    desk.put("page.html", "earlier");
    let mut shell = common::command("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$0\" summary base --html page.html"]);
    let output =
        shell.arg(env!("CARGO_BIN_EXE_dropstat")).current_dir(desk.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!(fs::read_to_string(desk.path("page.html")).unwrap(), "earlier");
}

#[test]
fn links_that_nobody_wants_are_passed_over_wherever_a_block_of_the_file_ends() {
    let mut chains = writer("gcc", "a.c", &[("f", "fre", "Eliminated", None, 3)]);
    let keys = &[Key::new("room", KeyKind::Chain)];
    let heat = chains.measure(Measure { name: "heat", keys, ..dropstat::measure::work::WORK });
    let mut frame = |parent, name: &str| {
        let name = chains.text(name.as_bytes());
        chains.frame(parent, name)
    };
    let house = frame(FrameId::default(), "house");
    let hall = frame(house, "hall");
    for room in Vec::from_iter((0..5000).map(|it| frame(house, &format!("room{it}")))) {
        chains.row(heat, &[Field::Chain(room)], 1);
        chains.link(room, hall);
    }
    let desk = Desk::new();
    desk.put("r/1.dropstat", chains.finish()).run("export r --format baseline -o b.json").ends(0);
    desk.run("report b.json --measure heat --by unit").ends(0).prints("5,000");
}

//! The `--html` page in Chromium and Firefox. This makes the recordings; the tests are in the
//! `*.test.mjs` files, which have the command write pages and compare them with its own output.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;

use common::{Link, Run};
use dropstat::record::{Combine, Field, FrameId, Key, KeyKind, Measure, Origin, Writer, fact};

#[test]
fn browsers_show_what_the_command_prints() {
    if !["node", "npm", "chromium", "firefox-esr", "g++", "g++-11", "arm-none-eabi-gcc"]
        .into_iter()
        .all(common::have)
    {
        return;
    }
    let scratch = common::scratch();
    let folder = scratch.path();
    record_project(folder);
    record_firmware(folder);
    record_own_compiler(folder);
    save(folder, "awkward", [awkward()]);
    save(folder, "invented", [invented()]);
    save(folder, "gcc11", [counted_by("11.3.0", &[("Statements deleted", 5), ("Dropped", 7)])]);
    save(folder, "gcc12", [counted_by("12.2.0", &[("Statements removed", 9)])]);
    save(folder, "large", (0..LARGE_UNITS).map(|unit| large(unit, 0)));
    save(folder, "larger", (0..LARGE_UNITS).map(|unit| large(unit, 1)));

    let packages = common::command(common::source("scripts/npm/install")).text();
    let mut node = common::command("node");
    node.arg("--test-reporter=spec").arg(common::source("tests/page/all.mjs")).current_dir(folder);
    node.env("NODE_PATH", packages.trim_end()).env("COMMAND", env!("CARGO_BIN_EXE_dropstat"));
    let output = node.text();
    println!("{output}");
    assert!(output.contains("firefox") && output.contains("chromium"), "no test ran");
}

/// Leaves builds of a copy of the project: `old`, `new`, and `older` by another compiler.
fn record_project(folder: &Path) {
    common::command("cp").arg("-r").arg(common::source("tests/page/project")).arg(folder).succeed();
    for (name, version, options) in
        [("older", "-11", "-O2 -DEDITION=1"), ("old", "", "-O1 -DEDITION=1"), ("new", "", "-O3")]
    {
        let build = format!(
            "gcc{version} {options} -c lib/*.c && g++{version} {options} -g -shared -fPIC src/*.cpp -o a.so"
        );
        let mut run = common::dropstat();
        run.args(["run", "--remarks", "--time", "--image", "-o"]).arg(folder.join(name));
        run.args(["--", "sh", "-c", &build]).current_dir(folder.join("project")).succeed();
    }
}

/// Leaves `small`, and `floats`, which is over its budgets, with their settings in `firmware`.
fn record_firmware(folder: &Path) {
    common::command("cp").arg("-r").arg(common::source("examples/firmware")).arg(folder).succeed();
    for (name, variables) in [("small", &[][..]), ("floats", &["FLOATS=1", "HISTORY=1"])] {
        let mut run = common::dropstat();
        run.args(["run", "--image", "-o"]).arg(folder.join(name)).args(["--", "make", "-B"]);
        run.args(variables).current_dir(folder.join("firmware")).succeed();
    }
}

/// Leaves `own`.
fn record_own_compiler(folder: &Path) {
    let mut gcc = common::c_compiler("gcc");
    gcc.arg(common::source("c-tests/counters/compiler.c")).arg("-o").arg(folder.join("toy"));
    gcc.args(Link::Static.arguments()).succeed();
    fs::write(folder.join("a.x"), "101").unwrap();
    let run =
        ["run", "--remarks", "-o", "own", "--", "sh", "-c", "./toy sources a.x && ./toy nested"];
    common::dropstat().args(run).current_dir(folder).succeed();
}

fn save(folder: &Path, name: &str, files: impl IntoIterator<Item = Writer>) {
    fs::create_dir(folder.join(name)).unwrap();
    for (number, file) in files.into_iter().enumerate() {
        fs::write(folder.join(format!("{name}/{number}.dropstat")), file.finish()).unwrap();
    }
}

fn writer(unit: &str) -> Writer {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"", route: b"test" });
    writer.unit(unit.as_bytes());
    writer
}

/// Names that mean something in HTML, in an address or to JavaScript, and a count that a
/// JavaScript number would round.
fn awkward() -> Writer {
    let names: [&[u8]; 8] = [
        b"</script><img src=x onerror=document.title=1><!--",
        b"a&b=c#d+e %41",
        b"__proto__",
        b"operator<<(a<b>, c)",
        b"two\nlines",
        b"caf\xe9",
        "größe 漢字".as_bytes(),
        b"12",
    ];
    let mut writer = writer("a.c");
    let pass = writer.pass(b"fre", b"fre1");
    let [counter, depth] = [&b"Eliminated"[..], b"Depth"].map(|name| writer.counter(pass, name));
    for (name, count) in names.into_iter().zip((0..i64::MAX).rev()) {
        writer.function(name);
        writer.count(counter, None, count);
        writer.count(depth, Some(12), 1);
    }
    writer
}

/// A measure that the command has never heard of, whose file points out of its root.
fn invented() -> Writer {
    let mut writer = writer("a.c");
    writer.fact(fact::ROOT, common::source("tests/page/project").as_os_str().as_encoded_bytes());
    let heat = writer.measure(Measure {
        name: "heat",
        unit: "joules",
        about: "made up",
        combine: Combine::Sum,
        sampling_period: 0,
        default_keys: "room",
        keys: &[
            Key::new("room", KeyKind::Chain),
            Key::new("file", KeyKind::Text),
            Key::new("line", KeyKind::Number),
        ],
    });
    let file = Field::Text(writer.text(b"../main.rs"));
    let mut frame = FrameId::default();
    for (name, joules) in [("house", 10), ("kitchen", 20), ("oven", 70)] {
        let name = writer.text(name.as_bytes());
        frame = writer.frame(frame, name);
        writer.row(heat, &[Field::Chain(frame), file, Field::Number(Some(1))], joules);
    }
    writer
}

fn counted_by(version: &str, counts: &[(&str, i64)]) -> Writer {
    let mut writer = writer("a.c");
    writer.fact(fact::COMPILER, b"GCC");
    writer.fact(fact::VERSION, version.as_bytes());
    let pass = writer.pass(b"ccp", b"ccp1");
    for &(name, count) in counts {
        let counter = writer.counter(pass, name.as_bytes());
        writer.count(counter, None, count);
    }
    writer
}

const LARGE_UNITS: u64 = 3;

/// The units together have 57,600 rows. All hold the function `f0`.
fn large(unit: u64, edition: u64) -> Writer {
    let mut random = fastrand::Rng::with_seed(unit + LARGE_UNITS * edition);
    let mut writer = writer(&format!("u{unit}.c"));
    let pass = writer.pass(b"fre", b"fre1");
    let counters: Vec<_> =
        (0..100).map(|number| writer.counter(pass, format!("c{number}").as_bytes())).collect();
    for function in 0..192 {
        writer.function(
            format!("f{}", if function == 0 { 0 } else { 200 * unit + function }).as_bytes(),
        );
        counters.iter().for_each(|&counter| writer.count(counter, None, random.i64(1..100_000)));
    }
    writer
}

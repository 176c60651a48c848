//! With `DROPSTAT_TIME`, each run of a pass has its function's statements and the bytes it took.

use std::collections::BTreeMap;
use std::fs::{self, File};

use dropstat::record::{self, Effort, Record};

use crate::common::{entries, scratch};
use crate::compiler::{Compiled, Compiler, With, compilers, small_source};

const LENGTHS: [usize; 3] = [20, 160, 640];

/// Compiles straight-line functions `f20`, `f160` and so on.
fn compile(compiler: &Compiler, options: &[&str]) -> Compiled {
    let function = |length| format!("void f{length}(void) {{ {} }}\n", "step(7);".repeat(length));
    let folder = scratch();
    let source = folder.path().join("lines.c");
    fs::write(&source, format!("void step(int);\n{}", LENGTHS.map(function).concat())).unwrap();
    let mut compile = compiler.compile(With::Recording);
    compile.command.arg("-S").arg(source).args(options).env("DROPSTAT_TIME", "1");
    compile.succeed()
}

/// By pass instance and function.
fn efforts(compiled: &Compiled) -> BTreeMap<(String, String), Effort> {
    let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    let (mut passes, mut function, mut latest) = (Vec::new(), String::new(), None);
    let mut efforts = BTreeMap::<_, Effort>::new();
    let file = File::open(&entries(compiled.recording.path())[0]).unwrap();
    record::read(file, |record| match record {
        Record::Pass { instance, .. } => passes.push(text(instance)),
        Record::Function(name) => function = text(name),
        Record::Effort(effort) => latest = Some(effort),
        Record::Timing(pass, _) => {
            let effort = latest.take().unwrap();
            let sum = efforts.entry((passes[pass.0 as usize].clone(), function.clone()));
            let sum = sum.or_default();
            sum.statements = effort.statements;
            sum.allocated_bytes += effort.allocated_bytes;
        }
        _ => {}
    })
    .unwrap();
    efforts
}

#[test]
fn statements_and_instructions_are_those_of_the_compilers_dumps() {
    for compiler in compilers() {
        // Debug statements and instructions must not count.
        let compiled = compile(compiler, &["-g", "-fdump-rtl-expand"]);
        let efforts = efforts(&compiled);
        let dump =
            compiled.files.iter().find(|(name, _)| name.to_str().unwrap().ends_with("expand"));
        let dump = String::from_utf8_lossy(dump.unwrap().1);
        for length in LENGTHS {
            let statements = |pass: &str| efforts[&(pass.into(), format!("f{length}"))].statements;
            let calls_and_return = length as u32 + 1;
            for pass in ["tree-ssa", "tree-fre1", "rtl-expand"] {
                assert_eq!(statements(pass), calls_and_return, "{pass} of {}", compiler.driver);
            }
            let heading = format!("f{length} ");
            let rtl = dump.split(";; Function ").find(|text| text.starts_with(&heading)).unwrap();
            let rtl = rtl.split_once("Full RTL generated").unwrap().1;
            let kinds = ["\n(insn", "\n(call_insn", "\n(jump_insn"];
            let instructions: usize = kinds.map(|kind| rtl.matches(kind).count()).iter().sum();
            assert_eq!(statements("rtl-vregs") as usize, instructions, "{}", compiler.driver);
            assert!(statements("rtl-final") as usize >= length, "{}", compiler.driver);
        }
    }
}

#[test]
fn allocated_bytes_are_those_of_the_compilers_report() {
    for compiler in compilers() {
        let compiled = compile(compiler, &["-ftime-report"]);
        let report = compiled.stderr();
        let line = report.lines().find(|line| line.contains("phase opt and generate")).unwrap();
        // The last column: `1234 kB ( 50%)` or `1234k ( 50%)`.
        let amount = line.rsplit_once('(').unwrap().0.rsplit_once(')').unwrap().1;
        let kibibytes: u64 = amount.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        let efforts = efforts(&compiled);
        let ours = efforts.values().map(|effort| effort.allocated_bytes).sum::<u64>() / 1024;
        // A little is allocated between passes. Nested passes counted twice would give too much.
        assert!(kibibytes * 8 / 10 <= ours && ours <= kibibytes, "{ours} in {line}");
        let expansion = |length| efforts[&("rtl-expand".into(), format!("f{length}"))];
        let growth = expansion(640).allocated_bytes as f64 / expansion(160).allocated_bytes as f64;
        assert!((3.0..5.0).contains(&growth), "{growth} with {}", compiler.driver);
    }
}

#[test]
fn counts_are_left_out_unless_they_are_asked_for() {
    for (measures, has_counts) in [("time", false), ("count,time", true)] {
        let mut compile = compilers()[0].compile(With::Recording);
        compile.command.arg("-S").arg(small_source()).env("DROPSTAT_MEASURES", measures);
        let compiled = compile.succeed();
        let mut counts = 0;
        let file = File::open(&entries(compiled.recording.path())[0]).unwrap();
        record::read(file, |it| counts += usize::from(matches!(it, Record::Count { .. }))).unwrap();
        assert!((counts > 0) == has_counts && !efforts(&compiled).is_empty(), "{measures}");
    }
}

//! `DROPSTAT_TIME` records each run of each pass.

use std::collections::BTreeMap;
use std::fs::File;

use dropstat::record::{self, Record, Timing};

use crate::common::{Run, dropstat, entries, lua_sources, scratch, statistically};
use crate::compiler::{With, compilers, small_source};
use crate::counts::{dumped, totals};

#[test]
fn each_pass_that_ran_is_timed_with_the_size_that_the_compiler_reports() {
    for compiler in compilers() {
        let own = compiler.object(
            With::Nothing,
            &small_source(),
            &["-fdump-statistics-stats", "-fdump-tree-optimized-blocks"],
        );
        let mut compile = compiler.compile(With::Recording);
        compile.command.arg("-c").arg(small_source()).env("DROPSTAT_TIME", "1");
        let ours = compile.succeed();
        ours.assert_files_are_in(&own, &compiler.driver);
        assert_eq!(totals(&ours), dumped(&own.dump()), "times must not mix into counts");

        let (mut passes, mut function) = (Vec::new(), String::new());
        let mut expansions = BTreeMap::<String, Vec<Timing>>::new();
        let file = File::open(&entries(ours.recording.path())[0]).unwrap();
        record::read(file, |record| match record {
            Record::Pass { instance, .. } => passes.push(instance == b"rtl-expand"),
            Record::Function(name) => function = String::from_utf8_lossy(name).into(),
            Record::Timing(pass, timing) if passes[pass.0 as usize] => {
                expansions.entry(function.clone()).or_default().push(timing);
            }
            _ => {}
        })
        .unwrap();

        // The last tree dump shows each function as expansion receives it.
        let optimized =
            own.files.iter().find(|(name, _)| name.to_str().unwrap().ends_with(".optimized"));
        let optimized = String::from_utf8_lossy(optimized.unwrap().1);
        let functions: Vec<_> = optimized.split(";; Function ").skip(1).collect();
        assert_eq!(expansions.len(), functions.len());
        for text in functions {
            let [timing] = expansions[text.split(' ').next().unwrap()][..] else {
                panic!("expanded twice")
            };
            let entry_and_exit = 2;
            assert_eq!(
                timing.blocks as usize,
                text.matches(";;   basic block ").count() + entry_and_exit
            );
            assert!(timing.edges >= timing.blocks - 1, "{timing:?}");
        }
    }
}

#[test]
fn the_passes_take_most_of_the_time_that_the_system_counts() {
    statistically(|| {
        let mut compile = compilers()[0].compile(With::Recording);
        compile.command.args(["-S", "-time=/dev/stdout"]).arg(lua_sources().join("lvm.c"));
        compile.command.env("DROPSTAT_TIME", "1");
        let ours = compile.succeed();
        let said = String::from_utf8_lossy(&ours.output.stdout);
        let process: f64 = said.split(' ').take(2).map(|it| it.parse::<f64>().unwrap()).sum();
        let mut times = Vec::new();
        let file = File::open(&entries(ours.recording.path())[0]).unwrap();
        record::read(file, |record| {
            if let Record::Timing(_, timing) = record {
                times.push(timing.nanoseconds);
            }
        })
        .unwrap();
        // On a busy machine a run may be 0, to make up for brief waits that others were charged.
        assert!(10 * times.iter().filter(|&&time| time > 0).count() > 9 * times.len());
        let passes = times.iter().sum::<u64>() as f64 / 1e9;
        assert!((0.6..1.0).contains(&(passes / process)), "{passes} of {process}");
    });
}

#[test]
fn the_dump_route_says_that_it_cannot_time() {
    let folder = scratch();
    let mut run = dropstat();
    run.current_dir(&folder).env("DROPSTAT_ROUTE", "dump").args([
        "run",
        "--time",
        "--",
        &compilers()[0].driver,
    ]);
    let output = run.args(["-O2", "-c"]).arg(small_source()).succeed();
    assert!(String::from_utf8_lossy(&output.stderr).contains("own dump have no times"));
}

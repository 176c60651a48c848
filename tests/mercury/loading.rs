//! The library in processes other than a plain Mercury program.

use crate::common::{self, Run};
use crate::program::{Program, Route, shared_runtime};
use crate::{Experiment, ONE_PROCEDURE, stderr};

#[test]
fn a_shell_notices_nothing() {
    let folder = common::scratch();
    let output = common::command("sh")
        .args(["-c", "grep -q libdropstat /proc/$$/maps"])
        .env("LD_PRELOAD", common::shared_library())
        .envs([("DROPSTAT_DIR", "recording"), ("LD_BIND_NOW", "1")])
        .current_dir(&folder)
        .succeed();
    assert_eq!(stderr(&output), "");
    assert!(common::entries(folder.path()).is_empty());
}

#[test]
fn a_program_without_an_experiment_writes_nothing() {
    let experiment = Experiment::new();
    let output = experiment.command("check; write").env("DROPSTAT_DIR", "recording").succeed();
    assert_eq!(stderr(&output), "");
    assert!(common::entries(experiment.folder.path()).is_empty());
    let with_one = format!("{ONE_PROCEDURE}; write");
    experiment.command(&with_one).env("DROPSTAT_DIR", "recording").succeed();
    assert_eq!(common::entries(&experiment.path("recording")).len(), 1);
}

#[test]
fn the_dynamic_programs_do_hold_copies_of_the_counters() {
    // Other CPUs' compilers reach a library's data through a table in a PIE.
    for pie in [false, cfg!(target_arch = "x86_64")] {
        let program = Program::build("replay", Route::Preloaded { pie });
        let relocations = common::command("readelf").arg("-rW").arg(program.path()).text();
        let copies =
            relocations.lines().filter(|line| line.contains("_COPY") && line.contains("_counter"));
        assert_eq!(copies.count(), 3, "{relocations}");
    }
}

#[test]
fn a_runtime_that_is_loaded_late_and_privately_is_found() {
    let experiment = Experiment::new();
    let plugin = shared_runtime(experiment.scripts.path(), &["plugin"]);
    let loader = experiment.scripts.path().join("loader");
    common::c_compiler("gcc")
        .arg(crate::program::c_source("loader"))
        .arg("-o")
        .arg(&loader)
        .succeed();
    common::command(loader)
        .arg(plugin)
        .env("LD_PRELOAD", common::shared_library())
        .current_dir(&experiment.folder)
        .succeed();
    assert_eq!(experiment.rows(), "4 0 0 7\n");
}

//! Frames are those that `-fstack-usage` writes, and asking for them changes nothing.

use std::fs::{self, File};
use std::process::Stdio;

use crate::common::{Run, command, entries, scratch, shared_library, source};
use crate::compiler::{
    Compiled, With, compilers, events_plugin, measured_source, natives, targets,
};
use crate::files::{self, file, files};

const RED_ZONE: i64 = 128;

/// Each function's name, its bytes and whether that is a lower bound, in the order of their code.
type Frames = Vec<(String, i64, bool)>;

fn written(compiled: &Compiled) -> Frames {
    let listings =
        compiled.files.iter().filter(|(name, _)| name.to_str().unwrap().ends_with(".su"));
    let lines = listings.flat_map(|(_, text)| str::from_utf8(text).unwrap().lines());
    let frames = lines.map(|line| {
        let [place, bytes, kind] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        (place.rsplit(':').next().unwrap().into(), bytes.parse().unwrap(), kind == "dynamic")
    });
    frames.collect()
}

fn recorded(compiled: &Compiled) -> Frames {
    let rows = files(compiled.recording.path(), "gcc").into_iter().flat_map(|mut file| {
        assert!(file.absent.is_empty(), "{file:?}");
        file.measures.remove("stack").unwrap_or_default()
    });
    rows.map(|(keys, bytes)| (keys[0].clone(), bytes, keys[1] == "true")).collect()
}

#[track_caller]
fn assert_agree(ours: &Frames, own: &Frames, context: impl std::fmt::Debug) {
    assert!(own.iter().any(|frame| frame.2) && own.iter().any(|frame| frame.1 > 2000), "{own:?}");
    assert_eq!(ours.len(), own.len(), "{context:?}");
    for (ours, own) in ours.iter().zip(own) {
        let bare = |name: &str| {
            name.replace("by_another_name", "renamed").split('.').next().map(String::from)
        };
        let has_name = ours.0.starts_with("_Z") || bare(&ours.0) == bare(&own.0);
        // The listing leaves out the red zone, and takes a naked function's frame for known.
        let is_as_listed = (own.1..=own.1 + RED_ZONE).contains(&ours.1)
            && ours.2 == (own.2 || own.0 == "naked" && ours.2);
        assert!(has_name && is_as_listed, "{context:?}: {ours:?}, {own:?}");
    }
}

#[test]
fn every_target_agrees_with_its_own_listing() {
    for compiler in targets() {
        let cxx = compiler.has("cc1plus").then(|| source("c-tests/gcc/measured.cc"));
        for source in cxx.into_iter().chain([measured_source()]) {
            for level in ["-O0", "-O2"] {
                let own = compiler.object(With::Nothing, &source, &[level, "-fstack-usage"]);
                for with in [With::Measures, With::MeasuresByDump] {
                    let ours = compiler.object(with, &source, &[level, "-Werror"]);
                    assert_eq!(ours.files.len(), 1, "only the object is written");
                    assert_agree(&recorded(&ours), &written(&own), (&compiler.driver, level, with));
                }
                if cfg!(target_arch = "x86_64") && natives().any(|it| it.driver == compiler.driver)
                {
                    let options = [level, "-mno-red-zone", "-fstack-usage"];
                    let ours = compiler.object(With::Measures, &source, &options);
                    assert!(
                        recorded(&ours)
                            .iter()
                            .map(|it| it.1)
                            .eq(written(&ours).iter().map(|it| it.1))
                    );
                }
            }
        }
    }
}

#[test]
fn link_time_frames_agree() {
    // Older releases write the listing beside a temporary file.
    for compiler in natives().filter(|compiler| compiler.has("lto1") && compiler.major >= 11) {
        let link = |with, options: &[&str]| {
            let mut compile = compiler.compile(with);
            compile
                .command
                .args(["-flto", "-shared", "-fPIC"])
                .args(options)
                .arg(measured_source());
            compile.succeed()
        };
        let own = link(With::Nothing, &["-fstack-usage"]);
        assert_agree(&recorded(&link(With::Measures, &[])), &written(&own), &compiler.driver);
    }
}

#[test]
fn the_users_own_listings_and_warnings_are_unchanged() {
    for compiler in compilers() {
        let asked =
            ["-fstack-usage", "-Wstack-usage=100", "-fcallgraph-info=su,da", "-fcallgraph-info"];
        let own = written(&compiler.object(With::Nothing, &measured_source(), &asked[..1]));
        for option in &asked[..if compiler.major >= 10 { 4 } else { 2 }] {
            let plain = compiler.object(With::Nothing, &measured_source(), &[option, "-g"]);
            let mut compile = compiler.compile(With::Measures);
            compile
                .command
                .env_remove("DROPSTAT_VERBOSE")
                .args([option, "-g", "-c"])
                .arg(measured_source());
            let ours = compile.succeed();
            plain.assert_files_are_in(&ours, (&compiler.driver, option));
            assert_eq!(ours.stderr(), plain.stderr());
            if *option == "-fcallgraph-info" {
                assert!(file(ours.recording.path(), "gcc").absent["stack"].contains(option));
            } else {
                assert_agree(&recorded(&ours), &own, (&compiler.driver, option));
            }
        }
    }
}

#[test]
fn an_internal_error_blames_only_real_plugins() {
    for compiler in natives() {
        for plugin in [None, Some(events_plugin())] {
            let crash = |is_recorded: bool| {
                let folder = scratch();
                let [header, recording] = ["waits.h", "recording"].map(|it| folder.path().join(it));
                fs::write(folder.path().join("a.c"), "#include \"waits.h\"\n").unwrap();
                command("mkfifo").arg(&header).succeed();
                let mut cc1 = command(compiler.program("cc1"));
                cc1.current_dir(&folder).args(["-quiet", "-nostdinc", "a.c"]).args(plugin);
                if is_recorded {
                    cc1.env("LD_PRELOAD", shared_library()).env("DROPSTAT_DIR", &recording);
                }
                let cc1 =
                    cc1.env("DROPSTAT_MEASURES", "stack").stderr(Stdio::piped()).spawn().unwrap();
                // This opens only once the compiler is reading the header.
                let _header = File::create(&header).unwrap();
                command("sh").args(["-c", &format!("kill -ABRT {}", cc1.id())]).succeed();
                let stderr = String::from_utf8(cc1.wait_with_output().unwrap().stderr).unwrap();
                if is_recorded {
                    let missing = files::read(&entries(&recording)[0]);
                    assert!(missing.facts["missing"].contains("internal error"), "{missing:?}");
                }
                // The backtrace shows where the signal happened to arrive.
                let message = stderr.lines().filter(|line| !line.starts_with(['0', '\t']));
                message.collect::<Vec<_>>().join("\n")
            };
            let own = crash(false);
            assert!(own.contains("internal compiler error"), "{own}");
            assert_eq!(own.contains("active plugins"), plugin.is_some(), "{own}");
            assert_eq!(crash(true), own);
        }
    }
}

#[test]
fn the_time_report_lists_no_plugin() {
    let folder = scratch();
    let many = folder.path().join("many.c");
    let function = |number| format!("int f{number}(void) {{ return {number}; }}\n");
    // Enough passes for the time between them to show.
    fs::write(&many, (0..500).map(function).collect::<String>()).unwrap();
    for compiler in natives() {
        let ours = compiler.object(With::Measures, &many, &["-O0", "-ftime-report"]);
        assert_eq!(recorded(&ours).len(), 500);
        let report = ours.stderr();
        assert!(report.contains("TOTAL") && !report.contains("plugin"), "{report}");
    }
}

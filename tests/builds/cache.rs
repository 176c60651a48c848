//! Hits in ccache and sccache bring back their figures.

use std::fs;

use crate::common::{Run, entries, have};
use crate::project::{Project, assert_says};
use crate::skipped::free_port;

/// Runs a script in which `record NAME COMMAND...` records a build that the caches may serve.
fn script(project: &Project, script: &str) -> String {
    let settings = "set -e; export CCACHE_DIR=$PWD/ccache DROPSTAT_CACHE=$PWD/figures
        record() { name=$1; shift; $DROPSTAT run -o $name -- \"$@\"; }
        hits() { ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'; }";
    project.plain(&format!("{settings}\n{script}")).text().trim().into()
}

fn exact(project: &Project, recording: &str) -> String {
    project.plain(&format!("$DROPSTAT export {recording} --format baseline -o /dev/stdout")).text()
}

fn two_sources() -> Project {
    let project = Project::new();
    project.source("a.h", "a").write("a.c", "#include \"a.h\"\n").source("b.c", "b");
    project
}

#[test]
fn a_hit_brings_back_the_whole_recording_and_says_that_its_times_are_old() {
    if !have("ccache") || !have("clang") {
        return;
    }
    for compile in [
        "ccache gcc -O2",
        "ccache gcc -O2 -g -pipe",
        "ccache gcc -O2 -flto -ffat-lto-objects -frandom-seed=1",
        "ccache clang -O2",
        "env CCACHE_NODIRECT=1 ccache gcc -O2",
        "env CCACHE_DEPEND=1 ccache gcc -O2 -MD",
        "env CCACHE_HARDLINK=1 ccache gcc -O2",
        "links/gcc -O2",
    ] {
        let project = two_sources();
        let build = format!("sh -c '{compile} -c a.c & {compile} -c b.c; wait'");
        let hits = script(
            &project,
            &format!(
                "mkdir links; ln -s $(command -v ccache) links/gcc
                record cold {build}; mv a.o first.o; touch a.h; record warm {build}; cmp a.o first.o; hits"
            ),
        );
        assert_eq!(hits, "2", "{compile}");
        assert_eq!(exact(&project, "warm"), exact(&project, "cold"), "{compile}");
        let summary = |name| project.plain(&format!("$DROPSTAT summary {name}")).text();
        assert!(summary("warm").contains("the times of 2 compiles are from an earlier run"));
        assert!(!summary("cold").contains("earlier run"));
    }
}

#[test]
fn a_hit_that_has_no_figures_compiles_once() {
    if !have("ccache") {
        return;
    }
    let project = two_sources();
    let build = "ccache gcc -O2 -c a.c";
    let hits = script(
        &project,
        &format!(
            "{build}; record first {build}; hits; record second {build}; hits
            $DROPSTAT run --remarks -o more -- {build}; hits
            for it in figures/*/*; do truncate -s -1 $it; done; record damaged {build}; hits"
        ),
    );
    assert_eq!(hits, "0\n1\n1\n1");
    assert!(["second", "damaged"].iter().all(|it| exact(&project, it) == exact(&project, "first")));
}

#[test]
fn sources_that_make_the_same_object_keep_their_own_figures() {
    if !have("ccache") {
        return;
    }
    let project = two_sources();
    let hits = script(
        &project,
        "cp a.h light.h; { cat a.h; echo '#include <stdio.h>'; } >heavy.h
        for it in light heavy light2 heavy2; do
            cp ${it%2}.h a.h; record $it ccache gcc -O2 -c a.c; mv a.o $it.o
        done; cmp light.o heavy.o; hits",
    );
    assert_eq!(hits, "2");
    let [light, heavy, light2, heavy2] =
        ["light", "heavy", "light2", "heavy2"].map(|it| exact(&project, it));
    assert!(light == light2 && heavy == heavy2 && light != heavy);
}

#[test]
fn figures_never_go_with_another_object() {
    if !have("ccache") {
        return;
    }
    // No file that the first compile read has changed, but a new header now comes before one of them.
    let project = Project::new();
    project.source("far/a.h", "far").source("near.h", "near").write("a.c", "#include <a.h>\n");
    let build = "env CCACHE_NODIRECT=1 ccache gcc -O2 -Inear -Ifar -c a.c";
    script(
        &project,
        &format!("mkdir near; record old {build}; cp near.h near/a.h; {build}; record new {build}"),
    );
    let new = exact(&project, "new");
    assert!(new.contains("\"near\"") && !new.contains("\"far\""), "{new}");
}

#[test]
fn a_compile_that_fails_is_not_served_from_the_store() {
    if !have("ccache") {
        return;
    }
    let project = two_sources();
    let status = script(
        &project,
        "record old ccache gcc -c a.c; echo broken >a.h; record new ccache gcc -c a.c || echo $?",
    );
    assert_eq!(status, "1");
    assert!(
        !project.plain("$DROPSTAT report new --measure size").output().unwrap().status.success()
    );
}

#[test]
fn the_store_keeps_what_was_used_last_within_its_limit() {
    if !have("ccache") {
        return;
    }
    let project = two_sources();
    let stored = || {
        let files = entries(&project.path("figures")).into_iter().flat_map(|it| entries(&it));
        Vec::from_iter(files.map(|file| fs::metadata(file).unwrap().len()))
    };
    script(&project, "record it ccache gcc -DN=0 -c a.c");
    let limit = stored()[0] * 7 / 2;
    let hits = script(
        &project,
        &format!(
            "export DROPSTAT_CACHE_SIZE={limit}
            for n in 1 0 2 0 3 0 4 0 5 0; do record it ccache gcc -DN=$n -c a.c; done; hits"
        ),
    );
    assert!(stored().len() > 1 && stored().iter().sum::<u64>() <= limit, "{:?}", stored());
    assert_eq!(hits, "5");
    let refused = project.run("true").env("DROPSTAT_CACHE_SIZE", "much").output().unwrap();
    assert_says(&refused, "DROPSTAT_CACHE_SIZE is like 500MB");
}

#[test]
fn builds_may_share_the_store_at_once() {
    if !have("ccache") {
        return;
    }
    let project = two_sources();
    script(
        &project,
        "for round in 1 2; do for n in 1 2 3 4; do
            record $round-$n sh -c \"ccache gcc -O2 -c a.c -o a$n.o; ccache gcc -O2 -c b.c -o b$n.o\" &
        done; wait; done",
    );
    let sizes = |name: &str| crate::common::symbol_sizes(&project.path(name), "unit,function");
    assert_eq!(sizes("1-1").len(), 2);
    assert!(
        ["1-2", "1-3", "1-4", "2-1", "2-2", "2-3", "2-4"]
            .iter()
            .all(|it| sizes(it) == sizes("1-1"))
    );
}

#[test]
fn sccache_hits_too_in_a_server_that_the_build_started() {
    if !have("sccache") {
        return;
    }
    let project = two_sources();
    let hits = script(
        project.write("settings", ""),
        &format!(
            "export SCCACHE_DIR=$PWD/cache SCCACHE_CONF=$PWD/settings SCCACHE_SERVER_PORT={}
            trap 'sccache --stop-server >&2' EXIT
            for it in cold warm warmer; do
                record $it sh -c 'sccache gcc -O2 -c a.c && sccache gcc -O2 -c b.c'; sleep 0.3
            done
            sccache --show-stats | sed -n 's/^Cache hits  *\\([0-9]*\\)$/\\1/p'",
            free_port()
        ),
    );
    assert_eq!(hits, "4");
    assert_eq!(exact(&project, "warmer"), exact(&project, "cold"));
    assert!(exact(&project, "cold").contains("b.c"));
}

//! Runs inside a run, and beside one.

use crate::common::{Run, report};
use crate::project::Project;

fn project() -> Project {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b").source("c.c", "c");
    project
}

#[test]
fn both_recordings_get_the_compiles_of_an_inner_run() {
    let project = project();
    let sizes = || project.plain("$DROPSTAT report --measure size --format csv").text();
    project.run("gcc -O2 -c a.c b.c c.c").succeed();
    let whole = (project.units(), sizes());
    for inner in [
        "$DROPSTAT run -o inner -- gcc -O2 -c b.c c.c",
        "env -i PATH=$PATH $DROPSTAT run -o middle -- $DROPSTAT run -o inner -- gcc -O2 -c b.c c.c",
        "for it in b.c c.c; do $DROPSTAT run --append -o inner -- gcc -O2 -c $it & done; wait",
    ] {
        project.run(&format!("rm -rf inner; gcc -O2 -c a.c; {inner}")).succeed();
        assert_eq!((project.units(), sizes()), whole, "{inner}");
        assert_eq!(report(&project.path("inner"), "unit").len(), 2);
        project.assert_missing(&[], "");
    }
}

#[test]
fn what_an_inner_recording_keeps_to_itself_is_missing() {
    let project = project();
    project
        .run("gcc -c a.c; $DROPSTAT run -o inner -- sh -c 'gcc -c b.c; kill -KILL $PPID'; :")
        .succeed();
    project.assert_missing(&[""], "inside this one was killed");
    project.run("gcc -c a.c; $DROPSTAT cc -o inner gcc -c b.c").succeed();
    project.assert_missing(&["b.c"], "another folder");
}

/// Each has begun before the other compiles, and the second ends before the first.
fn append_at_once(project: &Project, first: &str, second: &str) {
    let script = format!(
        "rm -rf dropstat.out begun ended; mkfifo begun ended
        $DROPSTAT run --append -- sh -c 'echo >begun; read it <begun; {first}; echo >ended; read it <ended' &
        read it <begun
        $DROPSTAT run --append -- sh -c 'echo >begun; read it <ended; {second}'
        echo >ended; wait"
    );
    project.plain(&script).succeed();
}

#[test]
fn runs_that_append_at_once_notice_each_others_compiles_and_failures() {
    let project = project();
    append_at_once(&project, "gcc -O2 -c a.c", "gcc -O2 -c b.c");
    assert_eq!((project.units().len(), project.notices()), (2, vec![]));
    append_at_once(&project, "gcc -O2 -c a.c", "gcc -O2 -c a.c");
    assert_eq!(project.notices(), ["twice"]);
    append_at_once(&project, "gcc -O2 -c a.c", "false");
    assert_eq!(project.notices(), ["failed"]);
    project.assert_missing(&[], "");
}

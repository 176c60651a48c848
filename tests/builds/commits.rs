//! A recording knows its commit, and `git bisect run` finds the one that cost.

use std::path::Path;

use crate::common::{Run, have, source};
use crate::project::Project;

const COMMIT: &str = "set -e; cd tree
    commit() { git add .; git -c user.name=test -c user.email=test@example.com commit -qm \"$1\"; }";

#[test]
fn history_shows_each_builds_commit_and_whether_it_was_edited() {
    if !have("git") {
        return;
    }
    let project = Project::new();
    project.source("tree/a.c", "a");
    let script = format!(
        "{COMMIT}; git init -q; commit first; git rev-parse HEAD
        $DROPSTAT run -o ../clean -- gcc -c a.c; $DROPSTAT export ../clean --format baseline -o ../clean.json
        echo 'int b;' >>a.c; $DROPSTAT run -o ../edited -- gcc -c a.c
        cd ..; $DROPSTAT history clean clean.json edited --format csv | cut -d, -f2"
    );
    let said = project.plain(&script).text();
    let id = said.lines().next().unwrap();
    assert_eq!(said, format!("{id}\ncommit\n{id}\n{id}\n{id}-dirty\n"));
}

#[test]
fn the_recipe_finds_the_costly_commit_past_a_broken_one() {
    if !have("git") {
        return;
    }
    let project = Project::new();
    project.source("tree/a.c", "a").write("tree/dropstat.toml", "rules = ['size:up:0']");
    let script = format!(
        "{COMMIT}; git init -q; commit good; $DROPSTAT run -o ../good -- gcc -O2 -c a.c -o ../a.o
        for n in 1 2 3 4 5 6 7 8; do
            sed -i /broken/d a.c; echo \"int v$n = 1;\" >>a.c
            case $n in 4) echo broken >>a.c ;; 6) echo '#include <math.h>' >>a.c ;; esac
            commit \"change $n\"
        done
        git bisect start HEAD HEAD~8 >&2
        PATH=$PROGRAMS:$PATH git bisect run \"$BISECT\" ../good work:up:2% gcc -O2 -c a.c -o ../a.o >&2
        git bisect log | grep -c '^git bisect skip'; git show -s --format=%s refs/bisect/bad"
    );
    let mut shell = project.plain(&script);
    shell.env("PROGRAMS", Path::new(env!("CARGO_BIN_EXE_dropstat")).parent().unwrap());
    assert_eq!(shell.env("BISECT", source("examples/ci/bisect")).text(), "1\nchange 6\n");
}

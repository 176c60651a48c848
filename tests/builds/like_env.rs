//! `run` and `cc` start a command as `env` does.

use crate::common::{Run, have};
use crate::project::{Project, assert_says, stderr};

const STARTERS: [&str; 3] = ["env", "$DROPSTAT run --", "$DROPSTAT cc -o dropstat.out"];

/// Runs the script with each starter in place of `START`. Each run must record `a.c`.
#[track_caller]
fn assert_like_env(project: &Project, script: &str) {
    let [env, run, cc] = STARTERS.map(|starter| {
        let text = project
            .plain(&format!("rm -rf dropstat.out; {}", script.replace("START", starter)))
            .text();
        assert!(starter == "env" || project.unit_names() == ["a.c"], "{starter}");
        text
    });
    assert!(!env.is_empty());
    assert_eq!([run, cc], [env.clone(), env], "{script}");
}

#[test]
fn signals_are_ignored_and_blocked_as_they_were() {
    let project = Project::new();
    project.source("a.c", "a");
    for state in
        ["--default-signal", "--ignore-signal=PIPE,XFSZ,CHLD,HUP", "--block-signal=PIPE,USR1"]
    {
        let show = format!("env {state} START grep '^Sig[BI]' /proc/self/status");
        assert_like_env(&project, &format!("{show} && START gcc -O2 -c a.c"));
    }
}

#[test]
fn the_command_has_the_descriptors_that_we_were_given_and_no_others() {
    let project = Project::new();
    let list = "for n in 0 1 2 3 4 5 6 7 8 9; do [ -e /proc/$$/fd/$n ] && open=$open$n; done";
    project.source("a.c", "a").write("step", &format!("{list}; echo $open >&7; gcc -O2 -c a.c"));
    for closed in ["", "<&-", ">&-", "<&- >&- 2>&-"] {
        assert_like_env(&project, &format!("START sh step 7>&1 {closed}"));
    }
}

#[test]
fn a_script_needs_no_first_line() {
    let project = Project::new();
    project.source("a.c", "a").write("build", "gcc -O2 -c a.c && echo \"$0 $1\"\n");
    assert_like_env(&project, "chmod +x build && START ./build 'one word'");
}

#[test]
fn make_and_shells_may_expand_the_preload() {
    let project = Project::new();
    let rule = "all:\n\t@gcc -O2 -c a.c 2>&1 && echo made\n";
    project.source("a.c", "a");
    project
        .write("Makefile", &format!("P = p\nPLATFORM = q\nexport LD_PRELOAD += libm.so.6\n{rule}"));
    assert_like_env(&project, "START make");
    project.write("step", "eval \"LD_PRELOAD=$LD_PRELOAD gcc -O2 -c a.c\" 2>&1 && echo made");
    assert_like_env(&project, "PLATFORM=q START sh step");
}

#[test]
fn a_file_size_limit_that_keeps_the_library_packed_stops_no_build() {
    let project = Project::new();
    project.source("a.c", "a");
    // The last resorts are shared by all builds on the machine, so they are hidden from this one.
    let hidden = "unshare -Urm sh -c 'for it in /tmp/dropstat-0 /var/tmp/dropstat-0; do
        [ ! -d $it ] || mount -t tmpfs none $it || exit; done; eval \"$0\"'";
    if !project.can(&format!("{hidden} true")) {
        return;
    }
    for starter in &STARTERS[1..] {
        let script = format!(
            "{hidden} 'rm -rf a.o dropstat.out; ulimit -f 100; {starter} env gcc -O2 -c a.c'"
        );
        let output = project.plain(&script).env("XDG_CACHE_HOME", project.path("cache")).succeed();
        assert!(project.path("a.o").exists());
        assert_eq!(stderr(&output).is_empty(), starter.contains("cc"));
        assert_says(&project.report(), "ran without the library");
    }
}

#[test]
fn a_build_that_gives_up_root_still_loads_the_gate() {
    let project = Project::new();
    let as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups";
    // Only root can, and only for root does it matter.
    let prefix = if project.plain(&format!("{as_nobody} true")).output().unwrap().status.success() {
        as_nobody
    } else {
        ""
    };
    project.source("a.c", "a");
    project.plain("chmod 777 . && mkdir -m 777 dropstat.out && mkdir -m 700 home").succeed();
    let build = format!("umask 077; $DROPSTAT run -- {prefix} gcc -O2 -c a.c");
    let mut run = project.plain(&build);
    let output =
        run.env("XDG_CACHE_HOME", project.path("home")).env("TMPDIR", project.path("")).succeed();
    assert!(stderr(&output).starts_with("dropstat: recorded"), "{}", stderr(&output));
    assert_eq!(project.unit_names(), ["a.c"]);
}

#[test]
fn a_checkout_stays_clean() {
    if !have("git") {
        return;
    }
    let project = Project::new();
    project
        .source("a.c", "a")
        .write(".gitignore", "*.o\n")
        .plain("git init -q && git add .")
        .succeed();
    assert_like_env(&project, "START sh -c 'gcc -O2 -c a.c; git status --porcelain'");
    project.run("git clean -qxfd; gcc -O2 -c a.c").succeed();
    project.write("dropstat.out/notes", "");
    assert_eq!(
        project.plain("git ls-files --others --exclude-standard").text(),
        "dropstat.out/notes\n"
    );
}

#[test]
fn our_troubles_stay_off_the_compilers_standard_error_unless_asked_for() {
    let project = Project::new();
    project.source("a.c", "a").write("file", "");
    let compile = "sh -c 'gcc -O2 -c a.c 2>&1'";
    let run = project.plain(&format!("$DROPSTAT run -o file/out -- {compile}")).succeed();
    assert_eq!(run.stdout, b"");
    assert_says(&run, "cannot record into");
    let mut cc = project.plain(&format!("$DROPSTAT cc -o file/out {compile}"));
    assert_eq!(cc.text(), "");
    assert!(cc.env("DROPSTAT_VERBOSE", "1").text().contains("cannot record into"));
}

#[test]
fn measures_are_chosen_by_name() {
    let project = Project::new();
    let chosen = |starter: &str| {
        project.plain(&format!("$DROPSTAT {starter} printenv DROPSTAT_MEASURES")).text()
    };
    let usual = "count,size,image,stack,memory,cpu,work";
    assert_eq!([chosen("run"), chosen("cc -o out")], [(); 2].map(|()| format!("{usual}\n")));
    assert_eq!(chosen("run --remarks --time"), format!("{usual},time,remarks\n"));
    assert_eq!(chosen("run --only size,count --time -- env -i $DROPSTAT cc"), "count,size,time\n");
    let unknown = project.run_with(["--only", "sise", "--", "true"]).output().unwrap();
    assert_eq!(unknown.status.code(), Some(2));
    assert_says(&unknown, "size");
}

//! The library reaches every host, and nothing else.

use std::collections::BTreeSet;
use std::fs;

use crate::common::{self, Link, Run, report, source};
use crate::firm::{Build, Route};
use crate::project::Project;

/// Counts 5 if the library is there. The compiler's options say when.
const WEAK_USER: &str = r#"
    void statistics_counter_event(void *, const char *, int) __attribute__((weak));
    static void (*volatile kept)(void *, const char *, int) = statistics_counter_event;
    WHEN int count(void) {
        if (statistics_counter_event) statistics_counter_event(0, "n", 2);
        if (kept) kept(0, "n", 3);
        return 0;
    }"#;

/// Passes `count` on to the library that `NEXT` names.
const OPENER: &str = r#"
    #include <dlfcn.h>
    int count(void) { return ((int (*)(void))dlsym(dlopen(NEXT, RTLD_NOW), "count"))(); }"#;

fn counted(project: &Project, command: &str) -> i64 {
    project.run(command).succeed();
    let total = report(&project.recording(), "counter")[0]["count"].as_i64().unwrap();
    fs::remove_dir_all(project.recording()).unwrap();
    total
}

#[test]
fn the_loader_exports_one_hook_and_the_exec_functions_and_needs_only_glibc_2_17() {
    let symbols = common::command("nm").args(["-D", env!("DROPSTAT_LOADER")]).text();
    let (imports, exports): (Vec<_>, Vec<_>) = symbols.lines().partition(|it| it.starts_with(' '));
    let names = Vec::from_iter(exports.iter().filter_map(|line| line.rsplit(' ').next())).join(" ");
    assert_eq!(
        names,
        "__gmon_start__ execl execle execlp execv execve execvp execvpe fexecve posix_spawn posix_spawnp"
    );
    let minor_version = |import: &&str| {
        let version = import.split_once("@GLIBC_2.").unwrap_or_else(|| panic!("{import}")).1;
        version.split('.').next().unwrap().parse::<u32>().unwrap()
    };
    assert!(imports.iter().map(minor_version).max().unwrap() <= 17, "{imports:?}");
}

#[test]
fn a_process_that_is_no_host_gets_the_loader_and_no_library() {
    let project = Project::new();
    let maps = project.run("cat /proc/self/maps").text();
    let ours = maps.lines().filter_map(|line| line.rsplit_once("/libdropstat"));
    assert_eq!(ours.map(|(_, name)| name).collect::<BTreeSet<_>>(), ["-loader.so"].into());
}

#[test]
fn a_programs_own_library_keeps_the_names_that_we_export() {
    let project = Project::new();
    let own = "int statistics_fini, MR_term_size = 2;
        int statistics_init() { return ++statistics_fini; }
        int stat_is_active(int a, double b) { return a + b; }
        int count() { return statistics_init() + MR_term_size + stat_is_active(30, 9.0); }";
    let main = r#"
        #include <stdio.h>
        int count(void);
        int main(void) {
            int result = count(), c;
            FILE *maps = fopen("/proc/self/maps", "r");
            while ((c = getc(maps)) > 0) putchar(c);
            return result;
        }"#;
    project.write("own.c", own).write("main.c", main).write("open.c", OPENER);
    project
        .plain(
            r#"gcc -shared -fPIC own.c -o own.so && gcc main.c ./own.so -o linked &&
            gcc main.c open.c -DNEXT='"./own.so"' -o opened &&
            g++ -shared -fPIC own.c -o own++.so && g++ main.c ./own++.so -o mangled"#,
        )
        .succeed();
    for program in ["./linked", "./opened", "./mangled"] {
        let output = project.run(program).output().unwrap();
        assert_eq!(output.status.code(), Some(42), "{program}");
        let maps = String::from_utf8(output.stdout).unwrap();
        assert!(
            maps.contains("libdropstat-loader.so") && !maps.contains("libdropstat.so"),
            "{maps}"
        );
    }
}

#[test]
fn a_weakly_bound_program_is_recorded_however_it_is_linked() {
    let project = Project::new();
    project.write("user.c", WEAK_USER).write("open.c", OPENER);
    project.write("main.c", "int count(void); int main(void) { return count(); }");
    project.write("idle.c", "int main(void) {}");
    let shared = "gcc -shared -fPIC";
    let opening = |file| format!("open.c -DNEXT='\"./{file}\"'");
    for build in [
        "gcc -fPIC -pie -DWHEN= main.c user.c".into(),
        "gcc -fPIC -pie -DWHEN= main.c user.c -Wl,-z,now,-z,relro,--hash-style=sysv".into(),
        format!("{shared} -DWHEN= user.c -o u.so && gcc main.c ./u.so"),
        format!("gcc main.c {}", opening("u.so")),
        format!("{shared} {} -o o.so && gcc main.c {}", opening("u.so"), opening("o.so")),
        format!(
            "{shared} -DWHEN='__attribute__((constructor))' user.c -o u.so &&
            gcc idle.c -Wl,--no-as-needed ./u.so"
        ),
    ] {
        project.plain(&format!("{build} && ./a.out")).succeed();
        assert_eq!(counted(&project, "./a.out"), 5, "{build}");
    }
    // Here the linker itself settles the pointer in data on null.
    project
        .plain("gcc -fPIC -no-pie -DWHEN= main.c user.c -Wl,-z,dynamic-undefined-weak")
        .succeed();
    assert_eq!(counted(&project, "./a.out"), 2, "exporting nothing");

    let mut linker = common::command("gcc");
    linker.current_dir(project.path("")).args([
        "-DWHEN=",
        "main.c",
        "user.c",
        "-Wl,--no-as-needed",
    ]);
    linker.args(Link::Dynamic.arguments()).succeed();
    assert_eq!(counted(&project, "./a.out"), 5, "with a library of its own");
}

#[test]
fn a_program_that_looks_our_functions_up_finds_them() {
    let project = Project::new();
    let user = r#"#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        int count(void) {
            void (*event)(void *, const char *, int) = dlsym(HANDLE, "statistics_counter_event");
            if (event) event(0, "found", 7);
            // These depend on who asks.
            return dlsym(RTLD_NEXT, "count") || dlsym(RTLD_NEXT, "puts") != puts || dlsym(RTLD_DEFAULT, "dropstat_no");
        }"#;
    project.write("user.c", user).write("open.c", OPENER);
    project.write("main.c", "int count(void); int main(void) { return count(); }");
    for build in [
        "gcc -DHANDLE=RTLD_DEFAULT main.c user.c",
        "gcc '-DHANDLE=dlopen(0, RTLD_NOW)' -fno-plt -Wl,-z,now main.c user.c",
        "gcc -shared -fPIC -DHANDLE=RTLD_DEFAULT -Wl,--no-as-needed user.c -o u.so && gcc main.c open.c -DNEXT='\"./u.so\"'",
    ] {
        project.plain(&format!("{build} && ./a.out")).succeed();
        assert_eq!(counted(&project, "./a.out"), 7, "{build}");
    }
}

#[test]
fn a_mercury_runtime_is_replaced_whether_linked_or_opened() {
    let project = Project::new();
    project.write("main.c", "void run_plugin(void); int main(void) { run_plugin(); }");
    let [include, tests] = ["include", "c-tests/mercury"].map(source);
    let build = r#"gcc -shared -fPIC -I$I $T/runtime.c $T/displaced.c -o runtime.so &&
        gcc -shared -fPIC -I$I $T/plugin.c ./runtime.so -o plugin.so && gcc $T/loader.c -o loader &&
        gcc -I$I main.c $T/plugin.c ./runtime.so -fPIE -pie -o pie &&
        gcc -I$I main.c $T/plugin.c ./runtime.so -fno-pie -no-pie -o fixed &&
        gcc main.c ./plugin.so -Wl,-rpath-link,. -o through"#;
    project.plain(build).envs([("I", include), ("T", tests)]).succeed();
    for program in ["./pie", "./fixed", "./through", "./loader ./plugin.so"] {
        project.run(&format!("rm -rf Complexity*; {program}")).succeed();
        // The plugin allocates 4 words for an input of size 7.
        let [data] = &common::entries(&project.path("ComplexityData"))[..] else { panic!() };
        assert_eq!(fs::read_to_string(data).unwrap(), "4 0 0 7\n", "{program}");
        assert_eq!(project.files_of("mercury").len(), 1, "{program}");
        fs::remove_dir_all(project.recording()).unwrap();
    }
}

#[test]
fn libfirm_is_recorded_as_under_a_preload_by_every_route() {
    let build = Build::new("scenarios.c");
    for route in Route::all() {
        let (project, mut preloaded) = (Project::new(), build.link(route).command());
        preloaded.args(["one_function", "u.c"]).current_dir(project.path(""));
        preloaded.env("DROPSTAT_DIR", "expected").succeed();
        let mut run = project.run_with(["--"]);
        run.arg(preloaded.get_program()).args(preloaded.get_args()).succeed();
        let [found, expected] = [project.recording(), project.path("expected")]
            .map(|folder| report(&folder, "unit,function,counter,instance,value"));
        assert!(!expected.is_empty() && found == expected, "{route:?}: {found:?}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn on_an_older_glibc_a_tool_starts_and_a_compiler_is_named() {
    use crate::project::{assert_says, stderr};

    let project = Project::new();
    project.source("a.c", "a").write(
        "tool.c",
        "void _exit(int); __attribute__((force_align_arg_pointer)) void _start(void) { _exit(0); }",
    );
    // Our own glibc without the names of its versions from 2.18 on, which is all that a loader checks.
    let build = r#"mkdir sdk && for file in libc.so.6 ld-linux-x86-64.so.2; do
            LC_ALL=C sed -E 's/GLIBC_2\.(1[89]|[2-9][0-9])/GLIBC_X.\1/g' \
                "$(gcc -print-file-name=$file)" > sdk/$file && chmod +x sdk/$file || exit
        done && gcc -nostartfiles tool.c -o tool \
            -Wl,--dynamic-linker=$PWD/sdk/ld-linux-x86-64.so.2,-rpath,$PWD/sdk && cp tool sdk/cc1"#;
    project.plain(build).succeed();
    let output = project.run("./tool 2>&1 && gcc -Bsdk -S a.c 2>&1 && gcc -Bsdk -E a.c").succeed();
    assert_eq!(output.stdout, b"");
    assert_says(&output, "GLIBC_2.");
    project.assert_missing(&["a.c"], "could not be loaded");

    let alone = project.plain("$DROPSTAT cc -o alone gcc -Bsdk -S a.c").succeed();
    assert_eq!(stderr(&alone), "");
    assert_says(&project.plain("$DROPSTAT report alone").output().unwrap(), "1 compile is missing");
}

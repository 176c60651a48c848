//! Builds a program of `c-tests/firm` for each way that the library can reach a backend.

// Each test program uses its own part of this.
#![allow(dead_code)]

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::common::{Link, Run, c_compiler, command, scratch, shared_library, source};

const WRAP: &str = "-Wl,--wrap=stat_be_block_regpressure,--wrap=stat_be_block_sched_ready,\
    --wrap=stat_be_block_stat_perm,--wrap=stat_be_block_stat_permcycle,\
    --wrap=stat_is_active,--wrap=stat_dump_snapshot";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// Over `libfirm.so`.
    Preloaded,
    /// Over a `libfirm.so` that a plugin brings in.
    PreloadedUnderPlugin,
    /// Before `libfirm.so` on the link line.
    Linked(Link),
    /// With `--wrap` and `libfirm.a`.
    Wrapped(Link),
    /// With a backend that has only the accessors.
    Standalone(Link),
}

impl Route {
    pub fn all() -> impl Iterator<Item = Self> {
        let linked = [Self::Linked, Self::Wrapped, Self::Standalone].map(|to| Link::BOTH.map(to));
        [Self::Preloaded, Self::PreloadedUnderPlugin]
            .into_iter()
            .chain(linked.into_iter().flatten())
    }
}

/// One program's objects, and the stand-in for libFirm.
pub struct Build(TempDir);

impl Build {
    pub fn new(program: &str) -> Self {
        let build = Self(scratch());
        let compile = |name: &str, options: &[&str]| {
            let file = source("c-tests/firm").join(name);
            build.compiler().args(["-c", "-fPIC"]).arg(file).args(options).succeed();
        };
        for part in ["ir.c", "host.c", "host_tables.c", "open_plugin.c"] {
            compile(part, &[]);
        }
        compile(program, &["-o", "hosted.o"]);
        compile(program, &["-o", "standalone.o", "-DSTANDALONE"]);
        let shared = ["-shared", "-o", "libfirm.so", "ir.o", "host.o", "host_tables.o"];
        build.compiler().args(shared).succeed();
        // Without tables, so that a program that uses them takes ours beside the wrappers.
        command("ar").args(["rc", "libfirm.a", "ir.o", "host.o"]).current_dir(&build.0).succeed();
        build
    }

    pub fn link(&self, route: Route) -> Program {
        let in_build = |name: &str| self.0.path().join(name);
        let (file, libfirm) = (in_build(&format!("{route:?}")), in_build("libfirm.so"));
        let mut linker = self.compiler();
        linker.arg("-o").arg(&file);
        match route {
            Route::Preloaded => linker.arg("hosted.o").arg(libfirm),
            Route::PreloadedUnderPlugin => {
                self.compiler()
                    .args(["-shared", "-o", "plugin.so", "hosted.o"])
                    .arg(libfirm)
                    .succeed();
                linker.args(["open_plugin.o", "-rdynamic"])
            }
            Route::Linked(link) => {
                let keep = ["-Wl,-u,stat_dump_snapshot", "-Wl,--no-as-needed"];
                linker.arg("hosted.o").arg(keep[usize::from(link == Link::Dynamic)]);
                linker.args(link.arguments()).arg(libfirm)
            }
            Route::Wrapped(link) => {
                linker.args(["hosted.o", WRAP, "libfirm.a"]).args(link.arguments())
            }
            Route::Standalone(link) => linker.args(["standalone.o", "ir.o"]).args(link.arguments()),
        };
        linker.succeed();
        Program { route, file }
    }

    fn compiler(&self) -> Command {
        let mut compiler = c_compiler("gcc");
        compiler.current_dir(&self.0);
        compiler
    }
}

pub struct Program {
    pub route: Route,
    pub file: PathBuf,
}

impl Program {
    pub fn command(&self) -> Command {
        let mut program = command(&self.file);
        if matches!(self.route, Route::Preloaded | Route::PreloadedUnderPlugin) {
            program.env("LD_PRELOAD", shared_library());
        }
        if self.route == Route::PreloadedUnderPlugin {
            program.arg(self.file.with_file_name("plugin.so"));
        }
        program
    }
}

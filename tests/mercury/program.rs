//! Builds the programs in `c-tests/mercury`, in each way that a runtime can get the library.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::common::{self, Link, Run};

/// Except in a static link, the program holds copy relocations of the counters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Static,
    Dynamic { pie: bool },
    Preloaded { pie: bool },
}

pub struct Program {
    pub route: Route,
    folder: TempDir,
}

pub fn c_source(name: &str) -> PathBuf {
    common::source("c-tests/mercury").join(name).with_extension("c")
}

impl Program {
    pub fn build(name: &str, route: Route) -> Self {
        let folder = common::scratch();
        let mut compiler = common::c_compiler("gcc");
        compiler.arg(c_source(name)).arg("-o").arg(folder.path().join("program"));
        if let Route::Dynamic { pie } | Route::Preloaded { pie } = route {
            compiler.args(if pie { ["-fPIE", "-pie"] } else { ["-fno-pie", "-no-pie"] });
        }
        match route {
            Route::Static => compiler.arg(c_source("runtime")).args(Link::Static.arguments()),
            Route::Dynamic { .. } => {
                compiler.arg(c_source("runtime")).args(Link::Dynamic.arguments())
            }
            Route::Preloaded { .. } => compiler.arg(shared_runtime(folder.path(), &[])),
        };
        compiler.succeed();
        Self { route, folder }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    pub fn command(&self) -> Command {
        let mut command = common::command(self.path());
        // Dirty memory shows a chunk that was not cleared. Like Mercury's, these programs leave
        // their types to the end of the process.
        command.env("MALLOC_PERTURB_", "165").env("ASAN_OPTIONS", "detect_leaks=0");
        if matches!(self.route, Route::Preloaded { .. }) {
            command.env("LD_PRELOAD", common::shared_library());
        }
        command
    }
}

/// A shared library of the runtime, its own definitions of our symbols, and any other programs.
pub fn shared_runtime(folder: &Path, others: &[&str]) -> PathBuf {
    let library = folder.join("libruntime.so");
    common::command("gcc")
        .args(["-shared", "-fPIC", "-I"])
        .arg(common::source("include"))
        .args(["runtime", "displaced"].iter().chain(others).map(|name| c_source(name)))
        .arg("-o")
        .arg(&library)
        .succeed();
    library
}

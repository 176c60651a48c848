//! The small projects that the manual's commands run in, each beside an install of dropstat.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::common::{Run, command, entries, have, libraries, lua_sources, scratch, source};
use crate::pages::Page;

/// Where the manual has dropstat installed.
const PREFIX: &str = "/opt/dropstat";

/// Programs that a machine may lack. A command that names one is skipped there.
const TOOLS: &str = "aarch64-linux-gnu-gcc-12 ccache clang cmake gcc-11 gcc-12 meson ninja patch \
                     pkg-config scons";

/// The programs that a project needs, and the script that fills its folder.
fn recipe(project: &str) -> (&[&str], &str) {
    match project {
        "c" => (&[], r#"cp "$HERE"/c/* ."#),
        "c++" => (&[], r#"cp "$HERE"/c++/* ."#),
        "autotools" => (&["autoconf"], r#"cp "$HERE"/c/*.[ch] "$HERE"/autotools/* . && autoconf"#),
        "compiler" => (&[], r#"cp "$HERE"/compiler/* ."#),
        "loops" => (&[], r#"cp "$ROOT"/tests/remarks/loops.c ."#),
        "firmware" => (&["arm-none-eabi-gcc"], r#"cp "$ROOT"/examples/firmware/* . && make clean"#),
        // Only the file that the manual asks about.
        "lua" => (&[], r#"cp "$LUA"/*.h "$LUA"/lvm.c "$ROOT"/examples/lua/Makefile ."#),
        "recorded" => (
            &[],
            r#"cp "$HERE"/c/* .
               dropstat run -o old -- make -B
               dropstat run -o new -- make -B CFLAGS=-O3
               cp -r new dropstat.out"#,
        ),
        // The branch `change` makes the program larger, and more work to compile.
        "history" => (
            &["git"],
            r#"cp "$HERE"/c/* "$ROOT"/examples/ci/dropstat.toml .
               cp "$ROOT"/examples/ci/bisect ..
               git init -b main
               git config user.name Test
               git config user.email test@example.org
               git add .
               git commit -m Start
               git tag v1.0
               git switch -c change
               echo '// A comment.' >>sum.c
               git commit -am Comment
               cat "$ROOT"/tests/remarks/loops.c >>sum.c
               echo 'void report(int value) {}' >>main.c
               git commit -am Grow"#,
        ),
        "firm" => (
            &[],
            r#"stand_in=$ROOT/c-tests/firm
               cc -c -fPIC -I"$ROOT"/include -I"$stand_in" "$HERE"/firm/*.c "$stand_in"/{ir,host}.c
               cc -shared backend.o ir.o host.o -o libfirm.so
               ar rc libfirm.a backend.o ir.o host.o
               ln -s "$LIBRARIES"/libdropstat.a ."#,
        ),
        // dropstat's own tree, after a release build.
        "checkout" => (
            &[],
            r#"ln -s "$ROOT"/{Cargo.*,build.rs,benches,examples,include,src,tests} .
               mkdir target
               ln -s "$LIBRARIES" target/release"#,
        ),
        _ => panic!("tests/manual/projects.rs has no project named {project}"),
    }
}

/// Holds the folders `project` and `prefix`, and the caches.
pub struct Project(TempDir);

impl Project {
    /// `None` if this machine lacks one of its tools.
    pub fn new(name: &str) -> Option<Self> {
        let (tools, script) = recipe(name);
        if !tools.iter().all(|tool| have(tool)) {
            return None;
        }
        let project = Self(scratch());
        project.install();
        fs::create_dir(project.path("project")).unwrap();
        // For the project `compiler`.
        let page = Page::read(&source("docs/compilers.md"));
        let shown = page.blocks.iter().find(|block| block.language == "c").unwrap();
        fs::write(project.path("prefix/include/shown.c"), &shown.text).unwrap();

        let mut shell = project.shell(script);
        shell.env("ROOT", source("")).env("HERE", source("tests/manual"));
        shell.env("LIBRARIES", libraries()).env("LUA", lua_sources()).succeed();
        Some(project)
    }

    /// Runs one of the manual's commands. Returns false if it was skipped.
    pub fn follow(&self, line: &str, place: &str) -> bool {
        let is_named = |tool: &&str| line.split([' ', '=', '\'']).any(|word| word == *tool);
        if !TOOLS.split(' ').filter(is_named).all(|tool| have(tool)) {
            return false;
        }
        let before = self.recorded_files();
        let script = line.replace(PREFIX, self.path("prefix").to_str().unwrap());
        let output = self.shell(&script).output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
        let shown = format!("{place}: {line}\n{stdout}{stderr}");

        let status = i32::from(line.ends_with(" exits with 1"));
        assert_eq!(output.status.code(), Some(status), "{shown}");
        if ["dropstat run ", "dropstat cc ", "DROPSTAT_DIR="].iter().any(|s| line.contains(s)) {
            let after = self.recorded_files();
            let wrote = |kind: &str| {
                after.difference(&before).any(|file| file.extension().is_some_and(|e| e == kind))
            };
            assert!(wrote("dropstat"), "nothing was recorded at {shown}");
            assert!(!wrote("partial"), "a compile is missing at {shown}");
        }
        true
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Lays out what the CMake install does, from the build under test.
    fn install(&self) {
        for folder in ["bin", "include", "lib/pkgconfig"] {
            fs::create_dir_all(self.path("prefix").join(folder)).unwrap();
        }
        let link = |file: &Path, folder: &str| {
            symlink(file, self.path("prefix").join(folder).join(file.file_name().unwrap())).unwrap()
        };
        link(Path::new(env!("CARGO_BIN_EXE_dropstat")), "bin");
        for header in entries(&source("include")) {
            link(&header, "include");
        }
        for library in ["libdropstat.a", "libdropstat.so", "libdropstat.so.0"] {
            link(&libraries().join(library), "lib");
        }
        let template = fs::read_to_string(source("cmake/dropstat.pc.in")).unwrap();
        let package = template.replace("@include_from_lib@", "../include");
        fs::write(self.path("prefix/lib/pkgconfig/dropstat.pc"), package).unwrap();
    }

    fn shell(&self, script: &str) -> Command {
        let path = format!("{}:{}", self.path("prefix/bin").display(), env::var("PATH").unwrap());
        let libraries = env::join_paths([self.path("prefix/lib"), self.path("project")]).unwrap();
        let mut shell = command("bash");
        shell.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.path("project"));
        shell.stdin(Stdio::null()).env("PATH", path);
        shell.env("PKG_CONFIG_PATH", self.path("prefix/lib/pkgconfig"));
        shell.env("LIBRARY_PATH", &libraries).env("LD_LIBRARY_PATH", &libraries);
        // Keeps the user's caches and Git settings out of it.
        shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        shell.env("DROPSTAT_CACHE", self.path("figures")).env("CCACHE_DIR", self.path("ccache"));
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
        // Left to choose, Meson takes sccache, whose server would outlive the test.
        shell.env("CC", "cc");
        shell
    }

    /// The files of the recordings in the project and beside it. No two compiles share a name.
    fn recorded_files(&self) -> BTreeSet<PathBuf> {
        let folders = [entries(self.0.path()), entries(&self.path("project"))].concat();
        folders.iter().filter(|path| path.is_dir()).flat_map(|folder| entries(folder)).collect()
    }
}

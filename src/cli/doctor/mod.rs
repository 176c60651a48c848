//! `dropstat doctor`.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path};
use std::process::{Command, ExitCode, Output, Stdio};

use anyhow::{Context, bail};
use tempfile::TempDir;

use crate::document::messages;
use crate::document::text::{self, grouped, printable};
use crate::names::key::Key;
use crate::pair::Pair;
use crate::query::compare::Comparison;
use crate::query::totals::Query;
use crate::questions::build::Plan;
use crate::read::filter::Filter;
use crate::read::input::Input;
use crate::read::measures::COUNT;
use crate::run::preload::Settings;

/// Check a compiler: compare our counts with its own, and name the route into it
///
/// The status is 0 if its builds can be recorded exactly, 1 if not, and 2 if it could not be tried.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat doctor
  dropstat doctor aarch64-linux-gnu-g++
  dropstat doctor build/gcc/xgcc -Bbuild/gcc")]
pub struct Arguments {
    /// The compiler, with any arguments that it needs
    #[arg(trailing_var_arg = true, value_name = "COMPILER", default_value = "gcc")]
    compiler: Vec<OsString>,
}

const NOT_PRELOADED: &str = "\
The library did not get into the compiler: it is static or 32-bit, its C library is too old, or a
wrapper clears the environment. Build with -fdump-statistics-details and run
`dropstat report BUILD_FOLDER` instead.";
const UNKNOWN: &str = "\
It is no GCC, and no clang with a shared libclang-cpp. Any compiler is recorded once it calls dropstat.h.
For a static clang, build with -ftime-trace and run `dropstat report BUILD_FOLDER` instead.";
const UNTRUSTED: &str =
    "Do not trust this route. Try again with DROPSTAT_ROUTE=dump, and record with that set.";

pub fn main(Arguments { compiler }: Arguments) -> anyhow::Result<ExitCode> {
    let probe = Probe::new(compiler)?;
    let version = probe.compiler(None).arg("--version").output();
    let version =
        version.with_context(|| format!("cannot run {}", text::path(probe.words[0].as_ref())))?;
    let version = String::from_utf8_lossy(&version.stdout);
    let mut lines = vec![("compiler", version.lines().next().unwrap_or_default().to_owned())];
    let problem = examine(&probe, &mut lines)?;
    messages::print(|output| {
        for (label, finding) in &lines {
            writeln!(output, "{label:<9} {}", printable(finding))?;
        }
        writeln!(
            output,
            "\n{}",
            problem.unwrap_or("Builds with this compiler are recorded exactly.")
        )
    })?;
    Ok(if problem.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Adds its findings to `lines`, and returns what is wrong.
fn examine(probe: &Probe, lines: &mut Vec<(&str, String)>) -> anyhow::Result<Option<&'static str>> {
    let plain = probe.compile(None, None)?;
    if !plain.output.status.success() {
        bail!(
            "it cannot compile the probe: {}",
            String::from_utf8_lossy(&plain.output.stderr).trim()
        );
    }
    let own_dump = probe.compile(None, Some("-fdump-statistics-stats"))?.dump;
    let own_totals = probe.folder.path().join("own.statistics");
    fs::write(&own_totals, own_dump.as_deref().unwrap_or_default())?;

    let recording = probe.folder.path().join("recording");
    let mut settings = Settings::recording_into(&recording)?;
    settings.set("DROPSTAT_VERBOSE", "1");
    settings.set("DROPSTAT_MEASURES", "count");
    let recorded = probe.compile(Some(&settings), None)?;
    let said = String::from_utf8_lossy(&recorded.output.stderr).into_owned();
    lines.extend(
        said.lines()
            .filter_map(|line| Some(("library", line.strip_prefix("dropstat: ")?.to_owned()))),
    );

    let mut plan = Plan::default();
    let counts = plan.ask(Query::new(COUNT, &[Key::PASS, Key::COUNTER, Key::VALUE]));
    let read = |path| plan.read(Input::new(&[path], &Filter::default()), &[]);
    let [recording, own_totals] = [recording, own_totals].map(read);
    let (ours, theirs) = (&recording[counts].table, &own_totals[counts].table);
    let Some(route) = recording.inventory.compiles().next().map(|process| process.route.as_str())
    else {
        lines.push(("route", "none".into()));
        return Ok(Some(if own_dump.is_some() { NOT_PRELOADED } else { UNKNOWN }));
    };
    let meaning = match route {
        "dump" => "through the compiler's own dump, which cannot time passes",
        "link" | "linked" => "the compiler was linked with the library",
        "call" => "the library stands between clang and libclang-cpp",
        _ => "the compiler's own functions jump to the library",
    };
    lines.push(("route", format!("{route}: {meaning}")));

    let [recorded_sum, own_sum] = [ours, theirs].map(|table| grouped(table.whole()));
    let differences =
        Comparison(Pair { old: theirs, new: ours }).largest(|change| change.differs()).len();
    let counts = format!("{recorded_sum} recorded, {own_sum} in the compiler's own totals");
    let dump = probe.compile(Some(&Settings::drop_in()?), Some("-fdump-statistics-stats"))?.dump;
    let checks = [
        ("counts", !theirs.is_empty() && differences == 0, counts),
        ("dump", dump == own_dump, "-fdump-statistics-stats with and without the library".into()),
        (
            "output",
            recorded.assembly == plain.assembly,
            "the assembly with and without the library".into(),
        ),
    ];
    let mut problem = None;
    // Only GCC has counts of its own to compare.
    for (label, same, what) in
        checks.into_iter().filter(|check| own_dump.is_some() || check.0 == "output")
    {
        lines.push((label, format!("{}: {what}", if same { "same" } else { "DIFFERENT" })));
        if !same {
            problem =
                Some(if own_dump.is_some() { UNTRUSTED } else { "Do not record this compiler." });
        }
    }
    Ok(problem)
}

struct Probe {
    words: Vec<OsString>,
    folder: TempDir,
    source: &'static str,
}

struct Compiled {
    output: Output,
    assembly: Option<Vec<u8>>,
    dump: Option<Vec<u8>>,
}

impl Probe {
    fn new(words: Vec<OsString>) -> anyhow::Result<Self> {
        let (source, text) =
            match words.iter().any(|word| word.to_string_lossy().contains("fortran")) {
                true => ("probe.f90", include_str!("probe.f90")),
                false => ("probe.c", include_str!("probe.c")),
            };
        let folder = tempfile::tempdir_in(path::absolute(std::env::temp_dir())?)?;
        fs::write(folder.path().join(source), text)?;
        Ok(Self { words, folder, source })
    }

    fn compiler(&self, settings: Option<&Settings>) -> Command {
        let mut compiler = Command::new(&self.words[0]);
        compiler.args(&self.words[1..]).stdin(Stdio::null()).env_remove("DROPSTAT_DIR");
        if let Some(settings) = settings {
            settings.apply(&mut compiler);
        }
        compiler
    }

    fn compile(
        &self,
        settings: Option<&Settings>,
        dump_option: Option<&str>,
    ) -> anyhow::Result<Compiled> {
        let outputs = tempfile::tempdir_in(&self.folder)?;
        let assembly = outputs.path().join("probe.s");
        let mut compiler = self.compiler(settings);
        compiler.args(["-O2", "-S"]).args(dump_option).arg(self.folder.path().join(self.source));
        // The dump lands beside the output. Naming it would fail on a path with a hyphen in old GCCs.
        let output = compiler.arg("-o").arg(&assembly).output()?;
        let is_dump =
            |file: &Path| file.extension().is_some_and(|extension| extension == "statistics");
        let dump =
            fs::read_dir(&outputs)?.flatten().map(|file| file.path()).find(|file| is_dump(file));
        Ok(Compiled {
            output,
            assembly: fs::read(assembly).ok(),
            dump: dump.map(fs::read).transpose()?,
        })
    }
}

//! Runs a build, and keeps the folder that it records into.

mod cache;
mod child;
pub mod database;
mod entry;
pub mod folder;
mod goal;
pub mod ignore;
mod images;
pub mod inherited;
mod libtool;
mod mode;
mod namesakes;
mod notes;
mod outer;
pub mod preload;
mod purpose;
mod recording;
mod roots;
mod stopwatch;
mod unfinished;
mod update;
mod watch;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::Context;

use self::cache::Cache;
pub use self::child::exit_like;
use self::goal::Goal;
use self::images::Images;
pub use self::mode::Mode;
use self::preload::{Settings, handover};
use self::purpose::Purpose;
pub use self::recording::Recorded;
use self::recording::Recording;
use self::stopwatch::Stopwatch;
use self::watch::Watch;
use crate::read::measures::{DEPTH, OF_LINKS};

pub struct Request<'a> {
    pub command: &'a [OsString],
    pub folder: &'a Path,
    pub mode: Mode,
    pub measures: &'a [&'a str],
    /// The folder to name units from, if the user chose one.
    pub root: Option<&'a Path>,
    /// The most bytes of figures to keep for hits in ccache and sccache.
    pub cache_bytes: u64,
    /// Whether to list the commands that compile and link.
    pub wants_commands: bool,
}

/// A build that is ready to start, with its folder locked.
pub struct Run {
    command: Command,
    recording: Recording,
    watch: Watch,
    preloaded: anyhow::Result<()>,
    /// Lets `cc` find us where the loader could not carry our variables.
    _offer: io::Result<File>,
}

pub struct Outcome {
    /// An error if the command would not start.
    pub status: io::Result<ExitStatus>,
    /// What the library would have said on the build's standard error, with how often.
    pub warnings: BTreeMap<String, usize>,
    pub recorded: Recorded,
    pub commands: Vec<database::Entry>,
}

impl Run {
    pub fn begin(request: &Request) -> anyhow::Result<Self> {
        inherited::survive_file_size_limit();
        let hints = roots::hints(request.root, request.command)?;
        let folder = std::path::absolute(request.folder)?;
        let mut settings = Settings::all_but_preload(&folder);
        hints.variables().into_iter().for_each(|(name, value)| settings.set(name, value));
        let goal = Goal::of(request.command, &hints);
        let setting = format!(
            "{} {:?} {:?}",
            *preload::VERSION,
            Vec::from_iter(request.measures.iter().filter(|it| !OF_LINKS.contains(it))),
            [&hints.root, &hints.start]
        );
        let cache = Cache::new(folder.clone(), setting.into(), request.cache_bytes)?;
        let images = Images::new(folder.clone(), hints.clone(), request.measures.contains(&DEPTH));
        let watch =
            Watch::start(folder, hints, request.command, cache, images, request.wants_commands)
                .context("cannot listen for lost compiles")?;
        settings.set("DROPSTAT_LOSS_SOCKET", watch.address());
        settings.set("DROPSTAT_MEASURES", request.measures.join(","));
        settings.set("DROPSTAT_TIME", "0");
        if request.wants_commands {
            settings.set("DROPSTAT_COMMANDS", "1");
        }
        let preloaded = settings.preload();
        let _offer = handover::offer(&settings);
        let recording =
            Recording::begin(request.folder, request.mode, Purpose::of(request.command), goal)?;
        let mut command = inherited::command(request.command);
        settings.apply(&mut command);
        Ok(Self { command, recording, watch, preloaded, _offer })
    }

    /// Other tools' files, which outlive the recording that this one replaces.
    pub fn foreign_files(&self) -> Vec<PathBuf> {
        self.recording.foreign_files()
    }

    pub fn build(mut self) -> Outcome {
        let stopwatch = Stopwatch::start();
        let status = child::run(&mut self.command);
        let cost = stopwatch.stop();
        let (mut ledger, commands) = self.watch.finish();
        if let Err(error) = self.preloaded {
            ledger.lacked_library(format!("the command ran without the library: {error:#}"));
        }
        let warnings = std::mem::take(&mut ledger.warnings);
        let recorded = self.recording.end(ledger, &status, cost);
        Outcome { status, warnings, recorded, commands }
    }
}

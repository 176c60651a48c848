//! `dropstat.toml`: the settings that belong with a project.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde::Deserialize;
use toml::Spanned;

use crate::document::text;
use crate::query::rule::Demand;
use crate::read::import;

const USUAL_FILE: &str = "dropstat.toml";
const MOST_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct SettingsOption {
    /// The project's settings, such as its rules [default: dropstat.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Default)]
pub struct Settings {
    pub rules: Vec<Demand>,
}

/// A misspelt key would turn a gate off in silence.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    rules: Vec<Spanned<String>>,
}

impl SettingsOption {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
    }

    pub fn read(&self) -> anyhow::Result<Settings> {
        let path = self.config.as_deref().unwrap_or(Path::new(USUAL_FILE));
        // A link that leads nowhere is there, and is an error.
        if self.config.is_none()
            && path.symlink_metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound)
        {
            return Ok(Settings::default());
        }
        let read = || {
            let mut contents = String::new();
            import::text(File::open(path)?).take(MOST_BYTES + 1).read_to_string(&mut contents)?;
            anyhow::ensure!(
                contents.len() as u64 <= MOST_BYTES,
                "it is longer than the limit of 1 MiB"
            );
            Settings::parse(&contents)
        };
        read().with_context(|| text::path(path))
    }
}

impl Settings {
    fn parse(contents: &str) -> anyhow::Result<Self> {
        let fault = |at: usize, why: &str| {
            anyhow!("line {}: {why}", 1 + contents[..at].matches('\n').count())
        };
        let written: Written = toml::from_str(contents)
            .map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message()))?;
        let rule = |text: &Spanned<String>| {
            text.get_ref().parse().map_err(|why: String| fault(text.span().start, &why))
        };
        Ok(Self { rules: written.rules.iter().map(rule).collect::<Result<_, _>>()? })
    }
}

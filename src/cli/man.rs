//! `dropstat man`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use crate::document::{messages, text};

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat man | man -l -
  dropstat man ~/.local/share/man/man1")]
pub struct Arguments {
    /// Write dropstat.1, dropstat-run.1 and the others into this folder
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn main(Arguments { folder }: Arguments) -> anyhow::Result<ExitCode> {
    let command = super::Arguments::command().disable_help_subcommand(true);
    match folder {
        None => messages::print(|output| clap_mangen::Man::new(command).render(output))?,
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .with_context(|| format!("cannot write to {}", text::path(&folder)))?,
    }
    Ok(ExitCode::SUCCESS)
}

//! The options that ask for the page.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use anyhow::Context;
use tempfile::TempDir;

use crate::cli::text;

#[derive(clap::Args)]
pub struct PageOptions {
    /// Also write a self-contained page to explore
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Put the source files that have remarks into the page, for all its readers to see
    #[arg(long, requires = "html")]
    pub embed_source: bool,
}

impl PageOptions {
    /// Swaps each pipe for a copy of what it carries, since a page reads its input again.
    /// The copies last as long as the folders that are returned.
    pub fn keep_pipes<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a mut PathBuf>,
    ) -> anyhow::Result<Vec<TempDir>> {
        let is_pipe = |path: &&mut PathBuf| {
            self.html.is_some() && fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir())
        };
        let copy = |path: &mut PathBuf| -> io::Result<_> {
            let folder = tempfile::tempdir()?;
            let copy = folder.path().join(path.file_name().unwrap_or_default());
            io::copy(&mut File::open(&path)?, &mut File::create(&copy)?)?;
            *path = copy;
            Ok(folder)
        };
        let keep = |path: &mut PathBuf| {
            copy(path).with_context(|| format!("cannot copy {}", text::path(path)))
        };
        paths.into_iter().filter(is_pipe).map(keep).collect()
    }
}

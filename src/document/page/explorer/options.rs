//! The options that ask for the page.

use std::path::PathBuf;

use tempfile::TempDir;

use crate::cli::reading;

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
    /// A page reads its input again, so it needs [`reading::keep_pipes`].
    pub fn keep_pipes<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a mut PathBuf>,
    ) -> anyhow::Result<Vec<TempDir>> {
        reading::keep_pipes(paths.into_iter().filter(|_| self.html.is_some()))
    }
}

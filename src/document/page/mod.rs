//! The `--html` pages. Each is one file that loads nothing.

mod explorer;

use std::path::Path;

pub use self::explorer::{Explorer, Findings, Opening, SUMMARY_ROWS, write_with_views};
use super::text::printable;
use super::{output, shell};
use crate::read::filter::Filter;

const STYLE: &str = include_str!("styles/frame.css");
/// Keeps a page from fetching anything, whatever the names in it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline' data:; img-src data:";

/// The frame that all pages share.
#[derive(Default)]
pub struct Page<'a> {
    /// Text.
    pub title: &'a str,
    /// Text, under the title.
    pub summary: &'a str,
    /// What chose the rows. A page is read far from the command that made it.
    pub filter: Option<&'a Filter>,
    /// Text that the reader must not miss.
    pub warnings: &'a [String],
    /// CSS, after `frame.css`.
    pub style: &'a str,
    /// HTML, in which every name has been through [`escape`].
    pub body: &'a str,
    /// A JavaScript module.
    pub script: &'a str,
}

impl Page<'_> {
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let Self { style, body, script, .. } = self;
        let (title, mut summary) = (escape(self.title), escape(self.summary));
        let filters = self.filter.map(shell::filter_options).unwrap_or_default();
        if !filters.is_empty() {
            summary += &format!(" Filtered by {}.", escape(&filters.join(" ")));
        }
        let warning = |text: &String| format!("<p class=\"warning\">{}</p>\n", escape(text));
        let warnings: String = self.warnings.iter().map(warning).collect();
        // Without an icon of its own, a published page has the browser ask for one.
        let html = format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{STYLE}{style}</style>
</head>
<body>
<header>
<h1>{title}</h1>
<p class="muted">{summary}</p>
{warnings}</header>
<main>
{body}</main>
<script type="module">
{script}</script>
</body>
</html>
"#
        );
        output::write(path, true, |output| output.write_all(html.as_bytes()))
    }
}

/// Text for an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    let replace = |html: String, (character, entity)| html.replace(character, entity);
    entities.into_iter().fold(printable(text).into(), replace)
}

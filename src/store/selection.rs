//! Which measures a host is asked to record.

use std::env;

use crate::sys::log::switch_is_on;

/// The names in `DROPSTAT_MEASURES`, or counts alone without it. `DROPSTAT_TIME` adds times.
pub struct Selection(String);

impl Selection {
    pub fn current() -> Self {
        let listed = env::var("DROPSTAT_MEASURES").ok().filter(|names| !names.is_empty());
        let mut selection = Self(listed.unwrap_or_else(|| "count".into()));
        if switch_is_on("DROPSTAT_TIME") && !selection.has("time") {
            selection.0.push_str(",time");
        }
        selection
    }

    pub fn has(&self, measure: &str) -> bool {
        self.0.split(',').any(|name| name == measure)
    }

    /// The value of [`fact::MEASURES`](super::fact::MEASURES).
    pub fn names(&self) -> &str {
        &self.0
    }
}

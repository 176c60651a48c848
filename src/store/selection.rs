//! Which measures a host is asked to record.

use crate::sys::log::switch_is_on;
use crate::sys::settings;

/// The names in `DROPSTAT_MEASURES`. `DROPSTAT_TIME` adds times.
#[derive(Clone)]
pub struct Selection(String);

impl Selection {
    /// Counts alone, if the variable is not set.
    pub fn current() -> Self {
        Self::current_or("count")
    }

    pub fn current_or(usual: &str) -> Self {
        let listed = settings::get(c"DROPSTAT_MEASURES").and_then(|it| str::from_utf8(it).ok());
        let selection = Self(listed.filter(|names| !names.is_empty()).unwrap_or(usual).into());
        if switch_is_on(c"DROPSTAT_TIME") { selection.with("time") } else { selection }
    }

    pub fn with(self, measure: &str) -> Self {
        if self.has(measure) { self } else { Self([&self.0, ",", measure].concat()) }
    }

    /// For a host that has no such thing to measure.
    pub fn without(self, measure: &str) -> Self {
        Self(Vec::from_iter(self.0.split(',').filter(|&name| name != measure)).join(","))
    }

    pub fn has(&self, measure: &str) -> bool {
        self.0.split(',').any(|name| name == measure)
    }

    /// The value of [`fact::MEASURES`](super::fact::MEASURES).
    pub fn names(&self) -> &str {
        &self.0
    }
}

//! libFirm's backend statistics.

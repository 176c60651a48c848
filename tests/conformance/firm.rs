//! Replays the firm cases.

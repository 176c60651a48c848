//! Replays the mercury cases.

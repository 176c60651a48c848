//! Replays the omr cases.

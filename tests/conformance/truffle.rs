//! Replays the truffle cases.

//! The inlining dependency tree.

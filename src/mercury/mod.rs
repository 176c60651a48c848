//! Mercury's term sizing and complexity slots.

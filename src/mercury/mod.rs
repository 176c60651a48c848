//! Mercury's term sizing and complexity slots: a replacement for `mercury_term_size.o`.

mod experiment;
mod ffi;
mod files;
mod host;
mod layout;
mod recording;
mod representation;
mod slots;
mod table;
mod term_size;

//! libFirm's backend statistics and distribution tables; see `docs/firm.md`.
//!
//! Each call goes from `ffi` or `wrap` to `session`, which asks the `host` about its arguments and
//! hands them to two stores: `statistics` keeps what the original keeps, for the text of a
//! snapshot, and `recorder` keeps what is true, for the recording.

mod event;
mod ffi;
mod host;
mod index;
mod layout;
mod order;
mod recorder;
mod sections;
mod session;
mod snapshot;
mod statistics;
mod table;
mod wrap;

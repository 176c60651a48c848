//! What every host needs from the operating system and the dynamic linker.

#![allow(unsafe_code)]

pub mod files;
pub mod interpose;
mod loaded;
pub mod log;
pub mod process;
pub mod weak;

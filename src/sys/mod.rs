//! What every host needs from the operating system and the dynamic linker.

#![allow(unsafe_code)]

pub mod clock;
pub mod files;
pub mod image;
pub mod interpose;
mod loaded;
pub mod log;
pub mod memory;
pub mod patch;
pub mod process;
pub mod published;
pub mod thread;
pub mod vector;
pub mod weak;

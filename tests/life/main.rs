//! What holds inside every host: its life cycle, its namesakes, and what `--time` reads of GCC.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../gcc/compiler.rs"]
mod compiler;
mod cycle;
mod effort;
#[cfg(target_arch = "aarch64")]
mod landing_pads;
mod memory;
mod namesakes;
mod old_gcc;

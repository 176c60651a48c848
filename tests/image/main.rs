//! The measures of linked programs, against the linkers, the compilers and QEMU.

#[path = "../common/mod.rs"]
mod common;

mod damage;
mod depth;
mod gates;
mod high_water;
mod keepers;
mod owners;
mod regions;
mod sizes;
#[path = "../common/tree.rs"]
mod tree;

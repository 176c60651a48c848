//! Every such CPU has NEON, so the compiler may use it in portable code. No other unit is used.

use crate::sys::arch::step::Step;

#[derive(Clone, Copy, Debug)]
pub enum Unit {}

impl Unit {
    pub fn available() -> impl Iterator<Item = Self> {
        std::iter::empty()
    }

    pub fn run(self, _: Step) {
        match self {}
    }
}

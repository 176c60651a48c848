//! The unit that this compiler is compiling.

use std::sync::OnceLock;

use crate::job::driver;
use crate::toolchain::invocation::Invocation;
use crate::unit::{Place, Unit};

/// As it was found at first, while the compiler still had its input open.
pub fn current(invocation: &Invocation) -> &'static Unit {
    static UNIT: OnceLock<Unit> = OnceLock::new();
    UNIT.get_or_init(|| {
        driver::compile_unit(invocation, Invocation::of_driver(), &Place::current())
    })
}

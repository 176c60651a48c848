//! Records the sizes in the object that an assembler has just written.

use std::env;
use std::path::{Path, PathBuf};

use super::Run;
use crate::job::{driver, object};
use crate::measure::size::SIZE;
use crate::record::Writer;
use crate::store::selection::Selection;
use crate::sys::{clock, guard};
use crate::toolchain::invocation::Invocation;
use crate::toolchain::syntax::Syntax;
use crate::unit::{Place, Unit};

/// The arguments of this clang, if all that it is to do is assemble.
pub(super) fn of_clang() -> Option<Invocation> {
    let own = Invocation::new(env::args_os().collect(), Path::new(""), Syntax::Driver);
    let is_assembly = |input: &Path| match own.value("-x") {
        Some(language) => language == "assembler",
        None => {
            own.has("-xassembler") || input.extension().is_some_and(|it| it == "s" || it == "asm")
        }
    };
    let is_driver =
        !own.is_clang_job() && own.has("-c") && own.inputs().map(is_assembly).eq([true]);
    (is_driver || own.has("-cc1as")).then_some(own)
}

pub(super) fn record(run: &Run, object: &Path) {
    // clang's driver may have left the work to another process after all.
    if run.is_clang && clock::cpu_time_of_children() > run.earlier_children {
        return;
    }
    let Some(unit) = unit(run, object) else { return };
    let save = |measure: &dyn Fn(&mut Writer)| {
        run.save(&unit, 0, |writer| {
            if Selection::current().has(SIZE.name) {
                measure(writer);
            }
        });
    };
    if guard::catching(|| save(&|writer| object::write_sizes(writer, &unit, object))).is_none() {
        save(&|writer| object::write_absence(writer, guard::failure().unwrap_or_default()));
    }
}

pub(super) fn unit(run: &Run, object: &Path) -> Option<Unit> {
    let compiled = run.input.and_then(|input| input.read().filter(|_| input.remove()));
    // It is not there yet in an assembler that is being restarted.
    let is_kept = object.is_file() || !object.exists();
    let by_hand = || (is_kept && run.is_real()).then(|| written_by_hand(run, object))?;
    compiled.or_else(|| super::jit_unit(run.invocation.source()?)).or_else(by_hand)
}

/// The unit of assembly that no recorded compile made, unless it has no lasting name.
fn written_by_hand(run: &Run, object: &Path) -> Option<Unit> {
    let place = Place::current();
    let source = match run.invocation.source() {
        Some(input) if input.parent() == Some(&env::temp_dir()) => {
            driver::first_line_marker(input)?
        }
        Some(input) => driver::first_line_marker(input).unwrap_or_else(|| input.into()),
        None => piped_source(&place)?,
    };
    let driver =
        if run.is_clang { Some(driver::of_clang(&place)) } else { Invocation::of_driver() };
    let output = driver.map_or(object.into(), |it| driver::final_output(&it, &source));
    source.exists().then(|| Unit::new(&source, &output, &place))
}

/// The file that the driver is preprocessing for us, if it has only one.
fn piped_source(place: &Place) -> Option<PathBuf> {
    let driver = driver::parent_driver(place)?;
    let needs_preprocessing =
        |input: &&Path| input.extension().is_some_and(|it| it == "S" || it == "sx");
    let mut sources = driver.inputs().filter(needs_preprocessing);
    sources.next().filter(|_| sources.next().is_none()).map(Path::to_owned)
}

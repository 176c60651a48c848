//! Leads the calls of Mercury, libFirm and weakly bound programs to the library.
//!
//! The dynamic linker has bound those calls before the loader runs, to the host's own functions or to
//! nothing. So the loader writes into each slot what a preload of the library would have put there.

use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::c::{self, Text};
use crate::library::{self, Library, Scope};
use crate::object::{self, Name, Object};
use crate::tell;

/// One name to a line. GCC's are left out, because the library redirects those itself.
const EXPORTS: &str = concat!(
    include_str!("../../abi/branch.txt"),
    include_str!("../../abi/counters.txt"),
    include_str!("../../abi/firm.txt"),
    include_str!("../../abi/inlining.txt"),
    include_str!("../../abi/mercury.txt"),
);

const MERCURY_TABLE: Name = Name::new(b"MR_complexity_procs");
const FIRM_ACCESSORS: [Name; 2] = [Name::new(b"get_irn_node_nr"), Name::new(b"get_irn_irg")];

// The dynamic linker runs one library's start-up code at a time, so loads and stores will do. On aarch64
// a swap would bring in a constructor that probes the CPU.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);
static HAS_MERCURY: AtomicBool = AtomicBool::new(false);
static HAS_FIRM: AtomicBool = AtomicBool::new(false);

/// Looks at the objects that have been loaded since the last call.
pub fn bind_new_objects() {
    let (objects, loads) = object::inventory();
    let new = loads - LOADS_SEEN.load(Relaxed);
    if new == 0 {
        return;
    }
    LOADS_SEEN.store(loads, Relaxed);
    // The newest come last.
    let old = objects.saturating_sub(new);
    let mut imports_ours = false;
    object::find_after(old, |object| {
        if object.defines(MERCURY_TABLE) {
            HAS_MERCURY.store(true, Relaxed);
        }
        if FIRM_ACCESSORS.iter().any(|&name| object.defines(name)) {
            HAS_FIRM.store(true, Relaxed);
        }
        imports_ours = imports_ours || object.imports(is_export);
        None::<()>
    });
    if imports_ours || HAS_MERCURY.load(Relaxed) || HAS_FIRM.load(Relaxed) {
        c::keeping_errno(|| bind_objects_after(old));
    }
}

#[cold]
#[inline(never)]
fn bind_objects_after(old: u64) {
    if object::find_after(old, |object| our_slots(object).next().map(drop)).is_none() {
        return;
    }
    let Some(library) = library::load(Scope::Global) else { return tell::host_is_out_of_reach() };
    object::find_after(old, |object| {
        for slot in our_slots(object) {
            if let Some(target) = target(library, slot.name) {
                fill(object, slot.address, target.wrapping_add(slot.addend));
            }
        }
        None::<()>
    });
}

fn our_slots(object: &Object) -> impl Iterator<Item = object::Slot> {
    let is_library = object.has_soname(library::SONAME);
    let slots = object.slots().take_while(move |_| !is_library);
    slots.filter(|slot| is_export(slot.name) && object.is_data(slot.address) && is_ours(slot.name))
}

/// Every process asks this of each of its imports.
#[inline(always)]
fn is_export(name: Text) -> bool {
    let has_prefix = name.starts_with(b"stat")
        && (name.starts_with(b"stat_") || name.starts_with(b"statistics_"))
        || name.starts_with(b"dropstat_")
        || name.starts_with(b"MR_");
    has_prefix && is_listed(name)
}

#[cold]
#[inline(never)]
fn is_listed(name: Text) -> bool {
    EXPORTS.as_bytes().split(|&byte| byte == b'\n').any(|export| name.is(export))
}

/// Whether nobody else defines the name, or only a library that we are here to replace.
fn is_ours(name: Text) -> bool {
    let hashed = Name::new(name.bytes());
    let definer_is_program = object::find(|object| {
        let is_other = object.defines(hashed) && !object.has_soname(library::SONAME);
        is_other.then(|| object.path().is(b""))
    });
    definer_is_program.is_none_or(|is_program| {
        !is_program
            && (name.starts_with(b"MR_") && HAS_MERCURY.load(Relaxed)
                || name.starts_with(b"stat_") && HAS_FIRM.load(Relaxed))
    })
}

fn target(library: Library, name: Text) -> Option<usize> {
    let hashed = Name::new(name.bytes());
    // Mercury's counters are variables. The library uses whichever copy the dynamic linker bound it to.
    let bound = |it: &Object| {
        let slot =
            it.slots().find(|slot| slot.name.is(name.bytes()) && it.is_data(slot.address))?;
        // SAFETY: the slot is a word of the library's data.
        Some(unsafe { ptr::with_exposed_provenance::<usize>(slot.address).read() } - slot.addend)
    };
    library.ask(|it| {
        it.definition(hashed).and_then(|own| if it.is_data(own) { bound(it) } else { Some(own) })
    })
}

fn fill(object: &Object, slot: usize, value: usize) {
    const READ: i32 = 1;
    const WRITE: i32 = 2;
    let page_size = c::getpagesize() as usize;
    let page_of = |address: usize| address & !(page_size - 1);
    let sealed = object.sealed();
    let is_sealed = (page_of(sealed.start)..page_of(sealed.end)).contains(&slot);
    // SAFETY: the slot is a word of data that the dynamic linker has just written, and the page ends up
    // as the dynamic linker left it.
    unsafe {
        if is_sealed && c::mprotect(page_of(slot), page_size, READ | WRITE) != 0 {
            return tell::host_is_out_of_reach();
        }
        ptr::with_exposed_provenance_mut::<usize>(slot).write_unaligned(value);
        if is_sealed {
            c::mprotect(page_of(slot), page_size, READ);
        }
    }
}

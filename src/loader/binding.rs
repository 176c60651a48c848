//! Leads the calls of Mercury, libFirm, libgccjit, and programs that bind weakly or use `dlsym` to the library.
//!
//! The dynamic linker has bound those calls before the loader runs, to the host's own functions or to
//! nothing. So the loader writes into each slot what a preload of the library would have put there.

use core::cell::Cell;
use core::ffi::c_char;
use core::mem;
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::c::{self, Text};
use crate::elf::{Image, Link, gnu_hash};
use crate::library::{self, Library, Scope};
use crate::{images, relocation, tell};

/// One name to a line. GCC's are left out, because the library redirects those itself.
const EXPORTS: &str = concat!(
    include_str!("../../abi/branch.txt"),
    include_str!("../../abi/counters.txt"),
    include_str!("../../abi/firm.txt"),
    include_str!("../../abi/inlining.txt"),
    include_str!("../../abi/mercury.txt"),
);

// The dynamic linker runs one library's start-up code at a time, so loads and stores will do. On aarch64
// a swap would bring in a constructor that probes the CPU.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);
static DLSYM: AtomicUsize = AtomicUsize::new(0);
static HAS_MERCURY: AtomicBool = AtomicBool::new(false);
static HAS_FIRM: AtomicBool = AtomicBool::new(false);

/// Looks at the objects that have been loaded since the last call.
pub fn bind_new_objects() {
    let (objects, loads) = images::count();
    let new = loads - LOADS_SEEN.load(Relaxed);
    if new == 0 {
        return;
    }
    LOADS_SEEN.store(loads, Relaxed);
    // The newest come last.
    let old = objects.saturating_sub(new);
    let (imports_ours, mut has_jit) = (Cell::new(false), false);
    images::find_after(old, |object| {
        if defines!(object, b"MR_complexity_procs") {
            HAS_MERCURY.store(true, Relaxed);
        }
        if defines!(object, b"get_irn_node_nr") || defines!(object, b"get_irn_irg") {
            HAS_FIRM.store(true, Relaxed);
        }
        has_jit |= defines!(object, b"gcc_jit_context_compile");
        let is_lookup = |name: Text| {
            imports_ours.set(imports_ours.get() || is_export(name));
            name.is(b"dlsym")
        };
        if object.imports(is_lookup) {
            imports_ours.set(object.imports(is_export) || imports_ours.get());
            c::keeping_errno(|| watch_lookups(object));
        }
        None::<()>
    });
    if has_jit {
        c::keeping_errno(attach_to_jit);
    }
    if imports_ours.get() || HAS_MERCURY.load(Relaxed) || HAS_FIRM.load(Relaxed) {
        c::keeping_errno(|| bind_objects_after(old));
    }
}

#[cold]
#[inline(never)]
fn bind_objects_after(old: u64) {
    if images::find_after(old, |object| our_slots(object).next().map(drop)).is_none() {
        return;
    }
    let Some(library) = library::load(Scope::Global) else { return tell::host_is_out_of_reach() };
    images::find_after(old, |object| {
        for slot in our_slots(object) {
            if let Some(target) = target(library, slot.name)
                && !slot.set(target.wrapping_add(slot.addend))
            {
                tell::host_is_out_of_reach();
            }
        }
        None::<()>
    });
}

/// A library that was loaded before libgccjit has not seen it yet.
#[cold]
fn attach_to_jit() {
    let library = library::load(Scope::Private);
    match library.and_then(|it| it.ask(|image| image.symbol(b"dropstat_attach"))) {
        // SAFETY: that is the function's type.
        Some(code) => unsafe { mem::transmute::<usize, extern "C" fn()>(code.start)() },
        None => tell::host_is_out_of_reach(),
    }
}

/// Has the object's calls of `dlsym` pass by us. The real one must see who called it.
#[inline(never)]
fn watch_lookups(object: &Image) {
    #[unsafe(naked)]
    unsafe extern "C" fn look_up() {
        jump_to_choice!(before_lookup)
    }
    unsafe extern "C" fn before_lookup(_: usize, name: *const c_char) -> usize {
        // SAFETY: `dlsym` takes a C string.
        let name = unsafe { Text::new(name) };
        if is_export(name)
            && is_ours(name)
            && c::keeping_errno(|| library::load(Scope::Global)).is_none()
        {
            tell::host_is_out_of_reach();
        }
        DLSYM.load(Relaxed)
    }
    let first = |it: &Image| {
        Some(it.extent(it.current_definition(b"dlsym", const { gnu_hash(b"dlsym") })?).start)
    };
    if let Some(original) = images::find(first).filter(|_| !object.has_soname(library::SONAME)) {
        DLSYM.store(original, Relaxed);
        for slot in object.calls_out().filter(|slot| slot.name.is(b"dlsym")) {
            slot.set(look_up as *const () as usize);
        }
    }
}

fn our_slots<'a>(object: &'a Image) -> impl Iterator<Item = Link<'a>> {
    let is_library = object.has_soname(library::SONAME);
    let slots = object.links(holds_address).take_while(move |_| !is_library);
    slots.filter(|slot| is_export(slot.name) && is_ours(slot.name))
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
    let definer_is_program = images::find(|object| {
        let is_other = object.symbol(name.bytes()).is_some() && !object.has_soname(library::SONAME);
        is_other.then(|| object.path.is(b""))
    });
    definer_is_program.is_none_or(|is_program| {
        !is_program
            && (name.starts_with(b"MR_") && HAS_MERCURY.load(Relaxed)
                || name.starts_with(b"stat_") && HAS_FIRM.load(Relaxed))
    })
}

fn target(library: Library, name: Text) -> Option<usize> {
    library.ask(|it| {
        let own = it.symbol(name.bytes())?.start;
        // Mercury's counters are variables. The library uses whichever copy it was bound to.
        let bound = || it.links(holds_address).find(|link| link.name.is(name.bytes()));
        if it.is_writable(own) { bound().map(|link| link.value() - link.addend) } else { Some(own) }
    })
}

fn holds_address(kind: u32) -> bool {
    matches!(kind, relocation::ADDRESS | relocation::GLOBAL_DATA | relocation::JUMP_SLOT)
}

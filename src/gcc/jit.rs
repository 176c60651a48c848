//! libgccjit, which exports none of GCC's own functions. So its two functions that compile are
//! wrapped, and each compile is asked for the dump of its statistics.

#![allow(unsafe_code)]

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

use super::dump_route;
use crate::job::handoff::{self, Name};
use crate::job::{NOTE, facts};
use crate::measure::cpu;
use crate::record::{JIT_PREFIX, Origin, fact};
use crate::store::selection::Selection;
use crate::store::{self, Draft};
use crate::sys::files::Scratch;
use crate::sys::fork::PerProcess;
use crate::sys::image::{self, Image, address_of};
use crate::sys::{clock, guard, loaded, lock, patch, process, text};
use crate::tally::Recorder;
use crate::unit::{Place, Process, Unit};

type Context = *mut c_void;

const COMPILE: &[u8] = b"gcc_jit_context_compile";
const ADD_OPTION: &[u8] = b"gcc_jit_context_add_command_line_option";
/// `GCC_JIT_OUTPUT_KIND_ASSEMBLER` and `GCC_JIT_BOOL_OPTION_DUMP_EVERYTHING`.
const ASSEMBLY: c_int = 0;
const DUMP_EVERYTHING: c_int = 5;
const NOT_TOLD: &str = "libgccjit does not tell it";

/// Whether the program has asked for output that our option would be in, or would take the place of.
static WOULD_NOTICE: AtomicBool = AtomicBool::new(false);

/// Defines `wrappers`, and for each a function whose body may call `$original`.
macro_rules! wrap {
    ($original:ident; $($name:ident = $symbol:expr, fn($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        fn wrappers() -> impl Iterator<Item = (&'static [u8], *const (), &'static AtomicUsize)> {
            [$({
                static ORIGINAL: AtomicUsize = AtomicUsize::new(0);
                unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                    // SAFETY: it is the call that the program made.
                    let $original = || unsafe {
                        transmute::<usize, unsafe extern "C" fn($($type),*) -> $result>(ORIGINAL.load(Relaxed))($($argument),*)
                    };
                    $body
                }
                (&$symbol[..], $name as *const (), &ORIGINAL)
            }),*].into_iter()
        }
    };
}

wrap! { original;
    compile = COMPILE, fn(context: Context) -> *mut c_void {
        recorded(context, None, false, original)
    }
    compile_to_file = b"gcc_jit_context_compile_to_file", fn(context: Context, kind: c_int, path: *const c_char) -> () {
        // SAFETY: the path is a C string, or null.
        let file = unsafe { text(path) }.map(|path| Path::new(OsStr::from_bytes(path)));
        recorded(context, file, kind == ASSEMBLY, original)
    }
    add_option = ADD_OPTION, fn(context: Context, option: *const c_char) -> () {
        // SAFETY: as above.
        WOULD_NOTICE.fetch_or(unsafe { text(option) }.is_some_and(dump_route::would_notice), Relaxed);
        original()
    }
    set_flag = b"gcc_jit_context_set_bool_option", fn(context: Context, option: c_int, value: c_int) -> () {
        WOULD_NOTICE.fetch_or(option == DUMP_EVERYTHING && value != 0, Relaxed);
        original()
    }
    set_log = b"gcc_jit_context_set_logfile", fn(context: Context, log: *mut c_void, flags: c_int, level: c_int) -> () {
        WOULD_NOTICE.fetch_or(!log.is_null(), Relaxed);
        original()
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    if loaded::may_have_compiler() {
        dropstat_attach();
    }
}

/// Wraps libgccjit, if it is loaded. The loader calls this when one comes later than the library.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_attach() {
    if address_of(COMPILE).is_some() {
        guard::shielded(attach);
    }
}

#[cold]
fn attach() {
    if store::folder().is_none() || !Image::is_first_with_note(NOTE) {
        return;
    }
    for (name, ours, original) in wrappers() {
        if let Some(theirs) = address_of(name).filter(|&address| address != ours.addr()) {
            original.store(theirs, Relaxed);
            // SAFETY: the wrapper has the function's signature, and nobody has called that yet.
            unsafe {
                image::with_file_at(theirs, |library| patch::redirect_export(library, name, ours));
                patch::redirect_imports(&[(name, ours)]);
            }
        }
    }
}

fn recorded<T>(
    context: Context,
    file: Option<&Path>,
    stops_at_assembly: bool,
    compile: impl FnOnce() -> T,
) -> T {
    // The assembler finds its compile by the process. libgccjit runs one at a time in any case.
    static TURN: PerProcess<Mutex<()>> = PerProcess::new();
    let _turn = lock(TURN.get_or_init(Mutex::default));
    let begun = guard::shielded(|| Compile::begin(context, file)).flatten();
    let result = compile();
    guard::shielded(|| begun.map(|begun| begun.end(context, file.filter(|_| stops_at_assembly))));
    result
}

struct Compile {
    draft: Draft,
    unit: Unit,
    measures: Selection,
    dump: Result<Scratch, &'static str>,
    start: (SystemTime, u64),
}

impl Compile {
    fn begin(context: Context, file: Option<&Path>) -> Option<Self> {
        let (unit, measures) = (unit_of(file), Selection::current());
        let origin = Origin { host: b"gcc", program: process::program_name(), route: b"jit" };
        let draft = Draft::begin(
            &store::folder().filter(|_| !context.is_null())?,
            origin,
            &unit.name,
            &unit.output,
        )?;
        Name::of_process(Process(std::process::id())).leave(handoff::unassembled(&unit));
        let dump = if measures.has("count") { ask_for_dump(context) } else { Err("") };
        Some(Self {
            draft,
            unit,
            measures,
            dump,
            start: (SystemTime::now(), clock::cpu_time_of_thread()),
        })
    }

    fn end(self, context: Context, assembly: Option<&Path>) {
        let Self { draft, unit, measures, dump, start } = self;
        let nanoseconds = clock::cpu_time_of_thread() - start.1;
        Name::of_process(Process(std::process::id())).remove();
        if dump.is_ok() {
            // An option stays in its context, and ours names a descriptor that is about to be free.
            dump_to(context, Path::new("/dev/null"));
        }
        if call::<*const c_char>(b"gcc_jit_context_get_first_error", context)
            .is_some_and(|error| !error.is_null())
        {
            return draft.withdraw();
        }
        let mut recorder = Recorder::new(draft.origin());
        recorder.scope(&unit.name, b"");
        if let Some(Err(error)) =
            dump.as_ref().ok().map(|it| dump_route::read_dump(it.path(), &mut recorder, &unit.name))
        {
            return draft.explain(&format!("cannot read its dump: {error}"));
        }
        let mut writer = recorder.finish();
        let untold =
            ["memory", "stack", "work", "time", "remarks"].map(|measure| (measure, NOT_TOLD));
        for (measure, why) in untold
            .into_iter()
            .chain(dump.err().map(|why| ("count", why)))
            .filter(|it| measures.has(it.0))
        {
            writer.absent(measure, why);
        }
        if measures.has("cpu") {
            cpu::write_whole(&mut writer, "compile in libgccjit", nanoseconds);
        }
        if assembly.is_some() && handoff::is_wanted(&measures) {
            handoff::leave_for_assembler(assembly, &unit);
        }
        writer.fact(fact::COMPILER, b"libgccjit");
        let parts = ["major", "minor", "patchlevel"].map(|part| {
            call::<c_int>(format!("gcc_jit_version_{part}").as_bytes(), context)
                .map(|it| it.to_string())
        });
        if let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() {
            writer.fact(fact::VERSION, parts.join(".").as_bytes());
        }
        facts::write_unit(&mut writer, &unit, &measures);
        facts::write_times(&mut writer, start.0);
        draft.complete(writer);
    }
}

/// Only for the functions that take a context or nothing, and return a `T`.
fn call<T>(name: &[u8], context: Context) -> Option<T> {
    // SAFETY: as said. A function of no arguments ignores one.
    address_of(name).map(|code| unsafe {
        transmute::<usize, unsafe extern "C" fn(Context) -> T>(code)(context)
    })
}

/// A file in the tree is a unit of its own. All other compiles of a program add up in one, since
/// neither their order nor the names of their temporary files need repeat.
fn unit_of(file: Option<&Path>) -> Unit {
    let own = file.map(|file| Unit::new(file, file, &Place::current()));
    let is_lasting =
        |own: &Unit| !own.name.starts_with(b"/") && !own.name.ends_with(b".tmp") && !own.is_probe();
    own.filter(is_lasting).unwrap_or_else(|| Unit {
        name: [JIT_PREFIX.as_bytes(), process::program_name()].concat(),
        ..Unit::default()
    })
}

fn ask_for_dump(context: Context) -> Result<Scratch, &'static str> {
    if WOULD_NOTICE.load(Relaxed) {
        return Err("the program has libgccjit write a log or dumps of its own");
    }
    let dump =
        Scratch::new().ok_or("there is a limit on the size of files, or /proc is not mounted")?;
    dump_to(context, dump.path()).ok_or("it needs libgccjit 9 or later")?;
    Ok(dump)
}

fn dump_to(context: Context, path: &Path) -> Option<()> {
    let (_, _, add) = wrappers().find(|it| it.0 == ADD_OPTION)?;
    let add = Some(add.load(Relaxed)).filter(|&address| address != 0)?;
    let option =
        CString::new([dump_route::OPTION.as_bytes(), path.as_os_str().as_bytes()].concat()).ok()?;
    // SAFETY: that is its signature, and it copies the option.
    unsafe {
        transmute::<usize, unsafe extern "C" fn(Context, *const c_char)>(add)(
            context,
            option.as_ptr(),
        )
    };
    Some(())
}

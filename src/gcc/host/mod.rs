//! The running compiler: its version, symbols and layout, and safe views of its state.

#![allow(unsafe_code)]

mod body;
mod function;
pub mod layout;
mod lookup;
pub mod offsets;
pub mod symbols;
mod version;

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, NonNull};

pub use body::{Body, Size, Sizer};
pub use function::{Function, Id, Identity};
pub use version::Version;

use self::layout::{Context, OptPass};
use self::symbols::*;
use crate::sys::image::Constants;
use crate::tally;

const DUMP_NAME: &CStr = c"statistics";

/// Whether the process exports or links anything that looks like GCC's code.
pub fn is_present() -> bool {
    PASS_FOR_ID.is_some()
}

/// Whether the process is a compiler whose own code is already running.
pub fn has_started() -> bool {
    Host::find().and_then(Host::context).is_some()
}

/// Ends the compile with the internal error that GCC 12 gives for this assertion.
pub fn fail_assertion(function: &CStr, line: c_int) -> ! {
    if let Some(fancy_abort) = fancy_abort() {
        // SAFETY: both are C strings.
        unsafe { fancy_abort(c"statistics.cc".as_ptr(), line, function.as_ptr()) };
    }
    std::process::abort()
}

/// Proof that every symbol we rely on is there, with a signature that we know.
#[derive(Clone, Copy)]
pub struct Host {
    current_pass: NonNull<*const OptPass>,
    dump_flags: NonNull<u32>,
    dump_file: NonNull<*mut libc::FILE>,
    cfun: NonNull<*const layout::Function>,
    /// Only the meter needs it.
    declaration: Option<NonNull<Tree>>,
    context: NonNull<*const Context>,
}

impl Host {
    pub fn find() -> Option<Self> {
        let _ = (
            register_dump_by_kind().or(register_dump_by_flag())?,
            dump_begin()?,
            function_name()?,
            dump_end()?,
            dump_info()?,
            PASS_FOR_ID?,
        );
        Some(Self {
            current_pass: current_pass()?,
            dump_flags: dump_flags()?,
            dump_file: dump_file()?,
            cfun: current_function()?,
            declaration: current_declaration(),
            context: context()?,
        })
    }

    pub fn dump_flags_address(self) -> usize {
        self.dump_flags.addr().get()
    }

    /// Whether the running pass's dump was asked for with `-stats`.
    #[inline(always)]
    pub fn wants_pass_statistics(self) -> bool {
        // SAFETY: `find` saw the variable, and GCC has one thread.
        unsafe { self.dump_flags.read() & layout::TDF_STATS != 0 }
    }

    /// Lends the running pass's dump, if that was asked for with `-stats`.
    pub fn with_pass_statistics<T>(self, work: impl FnOnce(Option<&Stream>) -> T) -> T {
        // SAFETY: as above.
        let stream = NonNull::new(unsafe { self.dump_file.read() }).map(Stream);
        work(stream.as_ref().filter(|_| self.wants_pass_statistics()))
    }

    #[inline(always)]
    pub fn current_pass(self) -> Option<Pass> {
        // SAFETY: as above. Passes last as long as the compile.
        unsafe { self.current_pass.read().as_ref() }.map(Pass)
    }

    /// Lends the current function, which GCC may free as soon as it runs again.
    #[inline(always)]
    pub fn with_current_function<T>(self, work: impl FnOnce(Function) -> T) -> T {
        // SAFETY: `cfun` is null or live, and no call that `work` can make through us frees it.
        work(unsafe { Function::new(self.cfun.read()) })
    }

    /// The address of the current function's declaration, or 0 if there is no such function.
    #[inline(always)]
    pub fn current_declaration(self) -> usize {
        // SAFETY: they are GCC's variables, and GCC has one thread.
        unsafe {
            let declaration = self.declaration.filter(|_| !self.cfun.read().is_null());
            declaration.map_or(0, |it| it.read().addr())
        }
    }

    /// All that GCC has ever taken from its garbage collector.
    #[inline(always)]
    pub fn allocated_bytes(self) -> u64 {
        // SAFETY: it is GCC's variable, and GCC has one thread.
        allocated_bytes().map_or(0, |bytes| unsafe { bytes.read() } as u64)
    }

    pub fn names_pass_in_heading(self) -> bool {
        Version::current().is_none_or(|version| version.major >= 6)
    }

    pub fn honours_asmname(self) -> bool {
        Version::current().is_some_and(|version| version.major >= 13)
    }

    pub fn pass(self, number: i32) -> Option<Pass> {
        // SAFETY: the pass manager is GCC's own, and answers null to a number beyond its passes.
        unsafe { PASS_FOR_ID?(self.context().filter(|_| number >= 0)?.passes, number).as_ref() }
            .map(Pass)
    }

    /// The name that `-fdump-` takes for a numbered pass: `tree-fre3`.
    pub fn instance(self, pass: Pass) -> Option<&'static [u8]> {
        // SAFETY: GCC keeps the name as long as the pass.
        self.dump_switch(pass.number()).map(|name| unsafe { CStr::from_ptr(name) }.to_bytes())
    }

    /// Makes `-fdump-statistics` known, and returns its number.
    pub fn register_dump(self) -> Option<i32> {
        let (register, kind) = match register_dump_by_kind() {
            Some(register) => (register, layout::TREE_DUMP_KIND),
            None => (register_dump_by_flag()?, layout::TREE_DUMP_FLAG),
        };
        let (suffix, name) = (c".statistics".as_ptr(), DUMP_NAME.as_ptr());
        // SAFETY: the signature is the one in the mangled name, and the strings are static.
        Some(unsafe { register(self.context()?.dumps, suffix, name, name, kind, 0, false) } as i32)
    }

    /// Whether the dump that we registered, and the passes before it, read back as they should.
    pub fn layout_is_known(self, dump: i32) -> bool {
        let last_pass = (0..dump).rev().find_map(|number| Some((number, self.pass(number)?)));
        self.dump_switch(dump) == Some(DUMP_NAME.as_ptr())
            && last_pass
                .is_none_or(|(number, pass)| pass.is_plausible(number, &Constants::loaded()))
    }

    /// Opens a dump if the user asked for it, and returns it with its flags.
    pub fn open_dump(self, dump: i32) -> Option<(Stream, u32)> {
        let mut flags = 0;
        // SAFETY: the number came from `register_dump`; -1 means the whole dump, not a part.
        let file = unsafe { dump_begin()?(dump, &mut flags, -1) };
        Some((Stream(NonNull::new(file)?), flags as u32))
    }

    pub fn close_dump(self, dump: i32, stream: Stream) {
        if let Some(dump_end) = dump_end() {
            // SAFETY: the stream came from `open_dump`, and is consumed here.
            unsafe { dump_end(dump, stream.0.as_ptr()) };
        }
    }

    fn context(self) -> Option<Context> {
        // SAFETY: `find` saw the variable, which is null outside the context's lifetime.
        unsafe { self.context.read().as_ref() }.copied()
    }

    fn dump_switch(self, dump: i32) -> Option<Text> {
        // SAFETY: the dump manager is GCC's own, and answers null to a number beyond its dumps.
        let info =
            unsafe { dump_info()?(self.context().filter(|_| dump >= 0)?.dumps, dump).as_ref() };
        info.map(|info| info.swtch).filter(|name| !name.is_null())
    }
}

/// One of the compiler's open dumps. Going through its buffer keeps our text in order with GCC's.
pub struct Stream(NonNull<libc::FILE>);

impl Stream {
    /// Writes what `compose` appends to `buffer`.
    pub fn write(&self, buffer: &mut Vec<u8>, compose: impl FnOnce(&mut Vec<u8>)) {
        buffer.clear();
        compose(buffer);
        // SAFETY: the stream is open, and the pointer and length come from one vector.
        unsafe { libc::fwrite(buffer.as_ptr().cast(), 1, buffer.len(), self.0.as_ptr()) };
    }
}

#[derive(Clone, Copy)]
pub struct Pass(&'static OptPass);

impl Pass {
    #[inline(always)]
    pub fn address(self) -> usize {
        ptr::from_ref(self.0).addr()
    }

    /// -1 for the passes whose names start with `*`, which have no statistics.
    pub fn number(self) -> i32 {
        self.0.static_pass_number
    }

    pub fn name(self) -> &'static [u8] {
        // SAFETY: every pass has a name, which lasts as long as it does.
        unsafe { CStr::from_ptr(self.0.name) }.to_bytes()
    }

    pub fn is_rtl(self) -> bool {
        self.0.kind as u64 == offsets::RTL_PASS
    }

    pub fn as_printed(self) -> tally::Pass<'static> {
        tally::Pass { number: self.number(), name: self.name() }
    }

    /// Checks the fields that we read, without following any pointer.
    pub fn is_plausible(self, number: i32, constants: &Constants) -> bool {
        self.number() == number && constants.contain(self.0.name.addr())
    }
}

/// # Safety
/// The object must be live and have that many words.
#[inline(always)]
unsafe fn word(object: *const c_void, index: usize) -> Tree {
    // SAFETY: the caller's promise.
    unsafe { *object.cast::<Tree>().add(index) }
}

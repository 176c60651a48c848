//! Safe views of the running compiler's state. All that reads GCC's memory or calls it is here.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::layout::{self, Context, DumpFileInfo, Identifier, OptPass};
use crate::sys::image::{Constants, Image};
use crate::sys::weak::weak_symbols;
use crate::tally;

type Tree = *const c_void;
type Text = *const c_char;
type DumpRegister = unsafe extern "C" fn(*mut c_void, Text, Text, Text, c_int, c_int, bool) -> u32;
/// GCC 8 stores 8 bytes of flags and the others 4. Those before 9 ignore the last argument.
type DumpBegin = unsafe extern "C" fn(c_int, *mut u64, c_int) -> *mut libc::FILE;
type FunctionName = unsafe extern "C" fn(*const layout::Function) -> Text;

weak_symbols! {
    // Read these through `variable`. `build.rs` lists them too.
    static CURRENT_PASS: *const *const OptPass = "current_pass";
    static CFUN: *const *const layout::Function = "cfun";
    static CURRENT_FUNCTION_DECL: *const Tree = "current_function_decl";
    static CONTEXT: *const *const Context = "g";
    static DUMP_FILE: *const *mut libc::FILE = "dump_file";
    static DUMP_FLAGS: *const u32 = "dump_flags";
    /// GCC has no version symbol; this constant arrived in the same release as `-asmname`.
    static SINCE_GCC_13: *const c_void = "dconstinf";

    static DUMP_REGISTER_7: Option<DumpRegister> = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_iib";
    static DUMP_REGISTER_8: Option<DumpRegister> = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kindib";
    static DUMP_REGISTER_9: Option<DumpRegister> = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kind13optgroup_flagb";
    static DUMP_BEGIN_7: Option<DumpBegin> = "_Z10dump_beginiPi";
    static DUMP_BEGIN_8: Option<DumpBegin> = "_Z10dump_beginiPm";
    static DUMP_BEGIN_9: Option<DumpBegin> = "_Z10dump_beginiP9dump_flagi";
    static FUNCTION_NAME_7: Option<FunctionName> = "_Z13function_nameP8function";
    static FUNCTION_NAME_14: Option<FunctionName> = "_Z13function_namePK8function";
    static DUMP_END: Option<unsafe extern "C" fn(c_int, *mut libc::FILE)> = "_Z8dump_endiP8_IO_FILE";
    static DUMP_INFO: Option<unsafe extern "C" fn(*const c_void, c_int) -> *const DumpFileInfo> = "_ZNK3gcc12dump_manager18get_dump_file_infoEi";
    static PASS_FOR_ID: Option<unsafe extern "C" fn(*const c_void, c_int) -> *const OptPass> = "_ZNK3gcc12pass_manager15get_pass_for_idEi";
    static ASSEMBLER_NAME: Option<unsafe extern "C" fn(Tree) -> *const Identifier> = "_Z19decl_assembler_nameP9tree_node";
    static FANCY_ABORT: Option<unsafe extern "C" fn(Text, c_int, Text)> = "_Z11fancy_abortPKciS0_";
}

const DUMP_NAME: &CStr = c"statistics";

/// Which word of a `function` is its declaration, and which word of that its assembler name.
/// Both are 0 until found.
static DECL_WORD: AtomicUsize = AtomicUsize::new(0);
static ASSEMBLER_NAME_WORD: AtomicUsize = AtomicUsize::new(0);

/// One of GCC's variables. Any program may use such a name, and a reference from the shared library
/// would clash with a thread-local one. So only the archive has references, and the shared library
/// looks the name up once a mangled one has shown that this is GCC.
fn variable<T>(linked: *const T, name: &CStr) -> Option<NonNull<T>> {
    NonNull::new(linked.cast_mut()).or_else(|| {
        NonNull::new(ptr::with_exposed_provenance_mut(Image::program().symbol(name)?.start))
    })
}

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
    if let Some(fancy_abort) = FANCY_ABORT {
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
    context: NonNull<*const Context>,
}

impl Host {
    pub fn find() -> Option<Self> {
        let _ = (
            dump_register()?,
            dump_begin()?,
            function_name()?,
            DUMP_END?,
            DUMP_INFO?,
            PASS_FOR_ID?,
        );
        Some(Self {
            current_pass: variable(CURRENT_PASS, c"current_pass")?,
            dump_flags: variable(DUMP_FLAGS, c"dump_flags")?,
            dump_file: variable(DUMP_FILE, c"dump_file")?,
            cfun: variable(CFUN, c"cfun")?,
            context: variable(CONTEXT, c"g")?,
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

    pub fn pass_dump(self) -> Option<Stream> {
        // SAFETY: as above.
        NonNull::new(unsafe { self.dump_file.read() }).map(Stream)
    }

    #[inline(always)]
    pub fn current_pass(self) -> Option<Pass> {
        // SAFETY: as above. Passes last as long as the compile.
        unsafe { self.current_pass.read().as_ref() }.map(Pass)
    }

    pub fn current_function(self) -> Function {
        // SAFETY: as above.
        Function(unsafe { self.cfun.read() })
    }

    pub fn honours_asmname(self) -> bool {
        variable(SINCE_GCC_13, c"dconstinf").is_some()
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
        let (register, kind) = dump_register()?;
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
        if let Some(dump_end) = DUMP_END {
            // SAFETY: the stream came from `open_dump`, and is consumed here.
            unsafe { dump_end(dump, stream.0.as_ptr()) };
        }
    }

    fn context(self) -> Option<&'static Context> {
        // SAFETY: `find` saw the variable, which is null outside the context's lifetime.
        unsafe { self.context.read().as_ref() }
    }

    fn dump_switch(self, dump: i32) -> Option<Text> {
        // SAFETY: the dump manager is GCC's own, and answers null to a number beyond its dumps.
        let info =
            unsafe { DUMP_INFO?(self.context().filter(|_| dump >= 0)?.dumps, dump).as_ref() };
        info.map(|info| info.swtch).filter(|name| !name.is_null())
    }
}

fn dump_register() -> Option<(DumpRegister, c_int)> {
    let later = DUMP_REGISTER_9.or(DUMP_REGISTER_8).map(|f| (f, layout::TREE_DUMP_KIND));
    later.or(DUMP_REGISTER_7.map(|f| (f, layout::TREE_DUMP_FLAG)))
}

fn dump_begin() -> Option<DumpBegin> {
    DUMP_BEGIN_9.or(DUMP_BEGIN_8).or(DUMP_BEGIN_7)
}

fn function_name() -> Option<FunctionName> {
    FUNCTION_NAME_14.or(FUNCTION_NAME_7)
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

    pub fn as_printed(self) -> tally::Pass<'static> {
        tally::Pass { number: self.number(), name: self.name() }
    }

    /// Checks the fields that we read, without following any pointer.
    pub fn is_plausible(self, number: i32, constants: &Constants) -> bool {
        self.number() == number && constants.contain(self.0.name.addr())
    }
}

/// A function that is being compiled, or none.
#[derive(Clone, Copy)]
pub struct Function(*const layout::Function);

/// Tells functions apart, even when GCC frees one and puts another at its address.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    address: usize,
    decl: usize,
}

impl Identity {
    pub const NO_FUNCTION: Self = Self { address: 0, decl: 0 };
}

impl Function {
    /// # Safety
    /// The pointer is null or a `function`, and the result is not kept past the host's call.
    #[inline(always)]
    pub unsafe fn new(function: *const layout::Function) -> Self {
        Self(function)
    }

    #[inline(always)]
    pub fn identity(self) -> Identity {
        if self.0.is_null() {
            return Identity::NO_FUNCTION;
        }
        // SAFETY: the word is 0 or among `DECL_WORDS`, all of which lie inside a `function`.
        let decl = unsafe { word(self.0.cast(), DECL_WORD.load(Relaxed)) };
        Identity { address: self.0.addr(), decl: decl.addr() }
    }

    /// The name in GCC's dumps, which C++ overloads share. It lasts until the next such call.
    pub fn printed_name<'a>(self) -> &'a [u8] {
        // SAFETY: GCC answers every function, and null, with a C string.
        function_name().map_or(b"", |name| unsafe { CStr::from_ptr(name(self.0)) }.to_bytes())
    }

    /// The assembler name, if it has been chosen. Choosing it early could change the object file.
    pub fn assembler_name<'a>(self) -> Option<&'a [u8]> {
        let name_word = match ASSEMBLER_NAME_WORD.load(Relaxed) {
            0 => find_name_fields()?,
            found => found,
        };
        // SAFETY: both words were found in a function of this compiler, and hold trees or null.
        unsafe {
            let decl = NonNull::new(
                word(ptr::from_ref(self.0.as_ref()?).cast(), DECL_WORD.load(Relaxed)).cast_mut(),
            )?;
            let name = word(decl.as_ptr(), name_word).cast::<Identifier>().as_ref()?;
            Some(CStr::from_ptr(name.text).to_bytes())
        }
    }

    /// The name to record: the symbol, which keeps overloads and clones apart.
    pub fn symbol<'a>(self) -> &'a [u8] {
        if self.0.is_null() {
            return b"";
        }
        let name = self.assembler_name().unwrap_or_else(|| self.printed_name());
        // GCC marks a name that came from `asm("...")`.
        name.strip_prefix(b"*").unwrap_or(name)
    }

    /// Basic blocks and edges.
    pub fn size(self) -> (u32, u32) {
        // SAFETY: a function's flow graph is null or live.
        let graph = unsafe { self.0.as_ref().and_then(|function| function.cfg.as_ref()) };
        graph.map_or((0, 0), |graph| (graph.n_basic_blocks as u32, graph.n_edges as u32))
    }
}

/// Finds where this release keeps names, by looking for known values in the current function.
#[cold]
fn find_name_fields() -> Option<usize> {
    // SAFETY: the variables are checked before they are read, and the candidate words lie inside
    // a `function` and a function's declaration. GCC names a function before its first pass, so
    // asking for the first one's name changes nothing.
    unsafe {
        let function = variable(CFUN, c"cfun")?.read();
        let decl = variable(CURRENT_FUNCTION_DECL, c"current_function_decl")?.read();
        if function.is_null() || decl.is_null() {
            return None;
        }
        let decl_word =
            layout::DECL_WORDS.into_iter().find(|&at| word(function.cast(), at) == decl)?;
        let name = ASSEMBLER_NAME?(decl).cast();
        let name_word =
            layout::ASSEMBLER_NAME_WORDS.into_iter().find(|&at| word(decl, at) == name)?;
        DECL_WORD.store(decl_word, Relaxed);
        ASSEMBLER_NAME_WORD.store(name_word, Relaxed);
        Some(name_word)
    }
}

/// # Safety
/// The object must be live and have that many words.
#[inline(always)]
unsafe fn word(object: *const c_void, index: usize) -> Tree {
    // SAFETY: the caller's promise.
    unsafe { *object.cast::<Tree>().add(index) }
}

/// The id of an event. Its text is read only when its address is not enough.
#[derive(Clone, Copy)]
pub struct Id(Text);

impl Id {
    /// # Safety
    /// The pointer is a C string, and the result is not kept past the host's call.
    #[inline(always)]
    pub unsafe fn new(id: Text) -> Self {
        Self(id)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn text<'a>(self) -> &'a [u8] {
        // SAFETY: the promise made to `new`.
        unsafe { CStr::from_ptr(self.0) }.to_bytes()
    }
}

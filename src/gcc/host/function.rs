//! The function that GCC is compiling, and the id of an event, for as long as its call lasts.

use std::borrow::Cow;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::layout::{self, Identifier};
use super::symbols::{Text, assembler_name, current_declaration, current_function, function_name};
use super::{Body, word};

/// Which word of a `function` is its declaration, and which word of that its assembler name.
/// Both are 0 until found.
static DECL_WORD: AtomicUsize = AtomicUsize::new(0);
static ASSEMBLER_NAME_WORD: AtomicUsize = AtomicUsize::new(0);

/// A function that is being compiled, or none.
#[derive(Clone, Copy)]
pub struct Function<'a>(*const layout::Function, PhantomData<&'a layout::Function>);

/// Tells functions apart, even when GCC frees one and puts another at its address.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    address: usize,
    decl: usize,
}

impl Identity {
    pub const NO_FUNCTION: Self = Self { address: 0, decl: 0 };
}

impl<'a> Function<'a> {
    /// # Safety
    /// The pointer is null or a `function`, and GCC does not go on compiling during `'a`.
    #[inline(always)]
    pub unsafe fn new(function: *const layout::Function) -> Self {
        Self(function, PhantomData)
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

    /// The name in GCC's dumps, which C++ overloads share. GCC soon reuses the buffer that it is in.
    pub fn printed_name(self) -> Vec<u8> {
        // SAFETY: GCC answers every function, and null, with a C string.
        let name = function_name().map(|name| unsafe { CStr::from_ptr(name(self.0)) });
        name.unwrap_or_default().to_bytes().into()
    }

    /// The assembler name, if it has been chosen. Choosing it early could change the object file.
    pub fn assembler_name(self) -> Option<&'a [u8]> {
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
    pub fn symbol(self) -> Cow<'a, [u8]> {
        if self.0.is_null() {
            return Cow::default();
        }
        match self.assembler_name() {
            // GCC marks a name that came from `asm("...")`.
            Some(name) => name.strip_prefix(b"*").unwrap_or(name).into(),
            None => self.printed_name().into(),
        }
    }

    /// Its flow graph, from when that is built until the code is written.
    #[inline(always)]
    pub fn body(self) -> Option<Body<'a>> {
        // SAFETY: a function's flow graph is null or live.
        unsafe { self.0.as_ref()?.cfg.as_ref() }.map(Body)
    }
}

/// Finds where this release keeps names, by looking for known values in the current function.
#[cold]
fn find_name_fields() -> Option<usize> {
    // SAFETY: the variables are checked before they are read, and the candidate words lie inside
    // a `function` and a function's declaration. GCC names a function before its first pass, so
    // asking for the first one's name changes nothing.
    unsafe {
        let function = current_function()?.read();
        let decl = current_declaration()?.read();
        if function.is_null() || decl.is_null() {
            return None;
        }
        let decl_word =
            layout::DECL_WORDS.into_iter().find(|&at| word(function.cast(), at) == decl)?;
        let name = assembler_name()?(decl).cast();
        let name_word =
            layout::ASSEMBLER_NAME_WORDS.into_iter().find(|&at| word(decl, at) == name)?;
        DECL_WORD.store(decl_word, Relaxed);
        ASSEMBLER_NAME_WORD.store(name_word, Relaxed);
        Some(name_word)
    }
}

/// The id of an event. Its text is read only when its address is not enough.
#[derive(Clone, Copy)]
pub struct Id<'a>(Text, PhantomData<&'a CStr>);

impl<'a> Id<'a> {
    /// # Safety
    /// The pointer is a C string that lasts for `'a`.
    #[inline(always)]
    pub unsafe fn new(id: Text) -> Self {
        Self(id, PhantomData)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn text(self) -> &'a [u8] {
        // SAFETY: the promise made to `new`.
        unsafe { CStr::from_ptr(self.0) }.to_bytes()
    }
}

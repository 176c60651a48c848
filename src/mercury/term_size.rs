//! The size of a term, read from its cell without building a type.
//!
//! Only the outermost constructor of a type decides where the size is. So the body of an
//! equivalence or no-tag type is followed as it stands, and a variable is looked up only when it
//! turns out to be the whole type.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::hint::cold_path;
use std::mem::{MaybeUninit, offset_of};
use std::ptr;

use super::host::{self, complain};
use super::layout::*;
use super::representation::{
    self, FIRST_VERSION, Header, LAST_VERSION, Representation, SUBTYPES_VERSION, UINT_VERSION,
    location,
};

const UNBOUND_VARIABLE: &str = "MR_create_type_info_maybe_existq: unbound type variable";
/// A longer chain of aliases recurses.
const ALIASES_PER_FRAME: usize = 16;

/// A type-info or pseudo-type-info of the runtime, with all that it points to.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Type(*const usize);

/// A term of the type that it is measured with.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Term(usize);

/// # Safety
/// `type_info` is a valid type, and `term` a value of it from a grade that records sizes.
#[inline(always)]
pub unsafe fn term_size(type_info: MR_TypeInfo, term: MR_Word) -> usize {
    let (type_, term) = (Type(type_info.cast()), Term(term));
    type_.plain_size(term).unwrap_or_else(|| size_behind_equivalences(type_, term))
}

/// Most equivalences lead to a plain type and to no variable, and need no memory of the way there.
#[inline(never)]
extern "C" fn size_behind_equivalences(alias: Type, term: Term) -> usize {
    let plain_size = || {
        let mut type_ =
            alias.recent_equivalence_body().filter(|_| !alias.has_unbound_argument())?;
        while type_.variable().is_none() {
            match type_.recent_equivalence_body() {
                Some(body) => type_ = body,
                None => return type_.plain_size(term),
            }
        }
        None
    };
    plain_size().unwrap_or_else(|| size_of_any(alias, term))
}

#[inline(never)]
extern "C" fn size_of_any(type_: Type, term: Term) -> usize {
    match measure::<true>(type_, term) {
        Measured::Size(size) => size,
        Measured::Variable(_) => host::fatal(UNBOUND_VARIABLE),
    }
}

enum Measured {
    Size(usize),
    /// The type is this variable of an enclosing alias.
    Variable(Type),
}

/// `OUTERMOST` says that no alias encloses `type_`, so that nothing can bind a variable in it.
#[inline(always)]
fn measure<const OUTERMOST: bool>(mut type_: Type, term: Term) -> Measured {
    // The aliases whose bodies are being followed. The last one binds the variables of `type_`.
    let mut aliases = [MaybeUninit::<Type>::uninit(); ALIASES_PER_FRAME];
    let mut depth = 0;
    loop {
        if let Some(number) = type_.variable() {
            if depth == 0 {
                return Measured::Variable(type_);
            }
            depth -= 1;
            // SAFETY: every entry below the depth has been written.
            type_ = unsafe { aliases[depth].assume_init() }.argument(number);
        } else if let Some(body) = type_.constructor().polymorphic_body() {
            if OUTERMOST && depth == 0 && type_.has_unbound_argument() {
                require_bound(body, type_);
            }
            if let Some(place) = aliases.get_mut(depth) {
                place.write(type_);
                (type_, depth) = (body, depth + 1);
                continue;
            }
            match measure_in_new_frame(type_, term) {
                Measured::Variable(variable) => type_ = variable,
                size => return size,
            }
        } else if let Some(size) = type_.plain_size(term) {
            return Measured::Size(size);
        } else {
            let constructor = type_.constructor();
            type_ = match constructor.settled_representation() {
                Representation::GroundEquivalence => constructor.equivalence_body(),
                Representation::GroundNoTag => constructor.no_tag_body(),
                Representation::Union => return Measured::Size(constructor.union_size(term)),
                Representation::Unsized => return Measured::Size(0),
                Representation::Reference => return Measured::Size(1),
                Representation::Tuple => return Measured::Size(type_.tuple_size(term)),
                other => constructor.refuse(other),
            };
        }
    }
}

#[cold]
#[inline(never)]
fn measure_in_new_frame(type_: Type, term: Term) -> Measured {
    measure::<false>(type_, term)
}

/// Mercury refuses a body that mentions an unbound argument, even where the size is known.
#[cold]
fn require_bound(body: Type, alias: Type) {
    match body.variable() {
        Some(number) if alias.argument(number).variable().is_some() => {
            host::fatal(UNBOUND_VARIABLE)
        }
        Some(_) => {}
        None => body.arguments().iter().for_each(|&argument| require_bound(argument, alias)),
    }
}

impl Type {
    /// The size in the commonest cases, by a path that calls nothing.
    #[inline(always)]
    fn plain_size(self, term: Term) -> Option<usize> {
        let constructor = self.constructor();
        let header = constructor.header();
        // The hints only lay the code out, so that these three cases take few jumps.
        if header.is_recent_number() {
            return Some(0);
        }
        cold_path();
        if header.is_recent_tuple() && constructor.has_variable_arity() {
            return Some(self.tuple_size(term));
        }
        cold_path();
        if header.is_current_small_union() && constructor.is_indexable() {
            let tag = term.0 & 3;
            return term.plain_size(tag, constructor.wide_location(tag));
        }
        cold_path();
        let (version, number) = constructor.version_and_number();
        if representation::is_equivalence(version, number) {
            return None;
        }
        match Representation::of(version, number) {
            Representation::Unsized => Some(0),
            Representation::Union => {
                let tag = constructor.tag_of(term);
                term.plain_size(tag, constructor.indexed_location(tag)?)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn recent_equivalence_body(self) -> Option<Self> {
        let constructor = self.constructor();
        constructor.header().is_recent_equivalence().then(|| constructor.equivalence_body())
    }

    /// Only for an alias, whose arity is fixed.
    #[inline(always)]
    fn has_unbound_argument(self) -> bool {
        self.fixed_arguments().iter().any(|argument| argument.variable().is_some())
    }

    #[inline(always)]
    fn variable(self) -> Option<usize> {
        (self.0.addr() <= MR_PSEUDOTYPEINFO_MAX_VAR).then_some(self.0.addr())
    }

    #[inline(always)]
    fn constructor(self) -> Constructor {
        // SAFETY: a type's first word is its constructor, or else the zero arity of the
        // constructor that stands for it.
        unsafe {
            let constructor = self.0.cast::<*const MR_TypeCtorInfo_Struct>().read();
            Constructor(&*if constructor.is_null() { self.0.cast() } else { constructor })
        }
    }

    fn arguments(self) -> &'static [Self] {
        // SAFETY: a type of variable arity, unlike its bare constructor, holds that arity and then
        // its arguments.
        unsafe {
            if self.constructor().has_variable_arity() && self.0.read() != 0 {
                return std::slice::from_raw_parts(self.0.add(2).cast(), self.0.add(1).read());
            }
        }
        self.fixed_arguments()
    }

    #[inline(always)]
    fn fixed_arguments(self) -> &'static [Self] {
        let arity = self.constructor().0.MR_type_ctor_arity as usize;
        // SAFETY: the arguments follow the constructor.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast(), arity) }
    }

    /// Only for an alias.
    #[inline(always)]
    fn argument(self, number: usize) -> Self {
        match self.fixed_arguments().get(number.wrapping_sub(1)) {
            Some(&argument) => argument,
            None => no_such_variable(number),
        }
    }

    #[inline(always)]
    fn tuple_size(self, term: Term) -> usize {
        // SAFETY: a tuple type holds its arity in its second word.
        match unsafe { self.0.add(1).read() } {
            0 => 0,
            // Mercury passes this one through a C int.
            _ => term.size_slot(0) as c_int as usize,
        }
    }
}

#[cold]
fn no_such_variable(number: usize) -> ! {
    host::fatal(&format!("MR_term_size: type variable {number} is not a parameter of its type"))
}

impl Term {
    #[inline(always)]
    fn plain_size(self, tag: usize, secondary_tag: c_int) -> Option<usize> {
        if secondary_tag == location::NONE {
            return Some(self.size_slot(tag));
        }
        cold_path();
        match secondary_tag {
            location::LOCAL => Some(0),
            location::REMOTE => Some(self.size_slot(tag)),
            _ => None,
        }
    }

    /// Only for a term that points to a cell.
    #[inline(always)]
    fn size_slot(self, tag: usize) -> usize {
        // SAFETY: a grade that records sizes puts one word before each cell.
        unsafe { ptr::with_exposed_provenance::<usize>(self.0 - tag).sub(1).read() }
    }
}

#[derive(Clone, Copy)]
struct Constructor(&'static MR_TypeCtorInfo_Struct);

impl Constructor {
    #[inline(always)]
    fn version_and_number(self) -> (u8, i16) {
        (self.0.MR_type_ctor_version, self.0.MR_type_ctor_rep_CAST_ME)
    }

    #[inline(always)]
    fn header(self) -> Header {
        let bytes = ptr::from_ref(self.0).cast::<u8>();
        // SAFETY: the version, the count of tags and the number fill these four bytes.
        Header::new(unsafe {
            bytes
                .add(offset_of!(MR_TypeCtorInfo_Struct, MR_type_ctor_version))
                .cast::<[u8; 4]>()
                .read()
        })
    }

    #[inline(always)]
    fn is_indexable(self) -> bool {
        self.0.MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE != 0
    }

    #[inline(always)]
    fn has_variable_arity(self) -> bool {
        self.0.MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_VARIABLE_ARITY != 0
    }

    #[inline(always)]
    fn polymorphic_body(self) -> Option<Type> {
        let (version, number) = self.version_and_number();
        if representation::is_equivalence(version, number) {
            Some(self.equivalence_body())
        } else {
            representation::is_no_tag(version, number).then(|| self.no_tag_body())
        }
    }

    #[inline(always)]
    fn settled_representation(self) -> Representation {
        let (version, number) = self.version_and_number();
        match Representation::of(version, number) {
            Representation::Ambiguous => self.representation_by_name(),
            settled => settled,
        }
    }

    #[inline(never)]
    fn representation_by_name(self) -> Representation {
        let is = |name: *const c_char, wanted: &CStr| {
            // SAFETY: a constructor's names are C strings.
            !name.is_null() && unsafe { CStr::from_ptr(name) } == wanted
        };
        Representation::settle(self.0.MR_type_ctor_rep_CAST_ME, |module, name| {
            is(self.0.MR_type_ctor_name, name) && is(self.0.MR_type_ctor_module_name, module)
        })
    }

    #[inline(always)]
    fn equivalence_body(self) -> Type {
        Type(self.0.MR_type_ctor_layout.cast())
    }

    #[inline(always)]
    fn no_tag_body(self) -> Type {
        let functor = self.0.MR_type_ctor_layout.cast::<MR_NotagFunctorDesc>();
        // SAFETY: the layout of a no-tag type is its functor.
        Type(unsafe { (*functor).MR_notag_functor_arg_type }.cast())
    }

    #[inline(always)]
    fn tag_of(self, term: Term) -> usize {
        // With two tag bits the third belongs to the value, and no type has more than four tags.
        term.0 & if self.0.MR_type_ctor_num_ptags > 4 { 7 } else { 3 }
    }

    /// Where the secondary tag is, unless the table has to be searched.
    #[inline(always)]
    fn indexed_location(self, tag: usize) -> Option<c_int> {
        let version = self.0.MR_type_ctor_version;
        if version < UINT_VERSION {
            let table = self.0.MR_type_ctor_layout.cast::<MR_DuPtagLayoutBefore17>();
            // SAFETY: a union's layout is a table with an entry for the term's tag.
            return Some(unsafe { (*table.add(tag)).MR_sectag_locn });
        }
        (version < SUBTYPES_VERSION || self.is_indexable()).then(|| self.wide_location(tag))
    }

    /// Only for an indexable table of version 17 or later.
    #[inline(always)]
    fn wide_location(self, tag: usize) -> c_int {
        // SAFETY: a union's layout is a table with an entry for the term's tag.
        unsafe { (*self.0.MR_type_ctor_layout.cast::<MR_DuPtagLayout>().add(tag)).MR_sectag_locn }
    }

    #[inline(never)]
    fn union_size(self, term: Term) -> usize {
        let tag = self.tag_of(term);
        let packs_tags = self.0.MR_type_ctor_version >= UINT_VERSION;
        match self.indexed_location(tag).unwrap_or_else(|| self.subtype_location(tag)) {
            location::NONE | location::REMOTE => term.size_slot(tag),
            location::LOCAL => 0,
            location::REMOTE_BITS if packs_tags => term.size_slot(tag),
            location::LOCAL_BITS if packs_tags => 0,
            location::DIRECT_ARG => host::fatal("MR_term_size: DIRECT_ARG"),
            location::VARIABLE => host::fatal("MR_term_size: VARIABLE"),
            other => {
                complain!("sectag_locn: ", other);
                host::fatal("MR_term_size: sectag_locn")
            }
        }
    }

    /// A subtype's table lists only the tags that it uses, in order, so it may be shorter than the
    /// count of tags. Like Mercury, this takes the last entry for a tag that is not listed.
    fn subtype_location(self, tag: usize) -> c_int {
        let highest = self.0.MR_type_ctor_num_ptags.max(1) as usize - 1;
        let mut index = 0;
        loop {
            // SAFETY: the table goes on at least until its entry for the highest tag.
            let entry =
                unsafe { &*self.0.MR_type_ctor_layout.cast::<MR_DuPtagLayout>().add(index) };
            let listed = usize::from(entry.MR_du_ptag);
            if listed == tag || listed == highest || index == highest {
                return entry.MR_sectag_locn;
            }
            index += 1;
        }
    }

    #[cold]
    #[inline(never)]
    fn refuse(self, representation: Representation) -> ! {
        host::fatal(match representation {
            Representation::Void => "MR_term_size: VOID",
            Representation::ReservedAddress => "MR_term_size: RESERVED_ADDR",
            Representation::Unknown => "MR_term_size: UNKNOWN",
            Representation::Retired => {
                complain!("default rep: ", c_int::from(self.0.MR_type_ctor_rep_CAST_ME));
                "MR_term_size: default"
            }
            Representation::UnknownVersion => host::fatal(&format!(
                "MR_term_size: type constructor version {} is unknown to dropstat, \
                 which reads versions {FIRST_VERSION} to {LAST_VERSION}",
                self.0.MR_type_ctor_version
            )),
            _ => "MR_term_size: term of unknown representation",
        })
    }
}

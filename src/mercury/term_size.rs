//! The size of a term, read from its cell without building a type.
//!
//! Only the outermost constructor of a type decides where the size is. So the body of an
//! equivalence or no-tag type is followed as it stands, and a variable is looked up only when it
//! turns out to be the whole type.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};

use super::host::{self, complain};
use super::layout::*;
use super::representation::{
    FIRST_VERSION, LAST_VERSION, Representation, SUBTYPES_VERSION, UINT_VERSION,
};

const UNBOUND_VARIABLE: &str = "MR_create_type_info_maybe_existq: unbound type variable";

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
    let constructor = type_.constructor();
    let representation = constructor.representation();
    if representation == Representation::Union {
        constructor.union_size(term)
    } else if representation == Representation::Unsized {
        0
    } else if representation == Representation::Tuple {
        type_.tuple_size(term)
    } else {
        size_through_aliases(type_, term)
    }
}

#[inline(never)]
extern "C" fn size_through_aliases(type_: Type, term: Term) -> usize {
    match measure::<true>(type_, term) {
        Measured::Size(size) => size,
        Measured::Variable(_) => host::fatal(UNBOUND_VARIABLE),
    }
}

enum Measured {
    Size(usize),
    /// The type is this variable of the alias whose body was being followed.
    Variable(usize),
}

/// `OUTERMOST` says that no alias encloses `type_`, so that nothing can bind a variable in it.
#[inline(always)]
fn measure<const OUTERMOST: bool>(mut type_: Type, term: Term) -> Measured {
    loop {
        if let Some(number) = type_.variable() {
            return Measured::Variable(number);
        }
        let constructor = type_.constructor();
        let mut representation = constructor.representation();
        if representation == Representation::Ambiguous {
            representation = constructor.settled_representation();
        }
        let body = match representation {
            Representation::Equivalence => constructor.equivalence_body(),
            Representation::NoTag => constructor.no_tag_body(),
            Representation::GroundEquivalence => {
                type_ = constructor.equivalence_body();
                continue;
            }
            Representation::GroundNoTag => {
                type_ = constructor.no_tag_body();
                continue;
            }
            Representation::Union => return Measured::Size(constructor.union_size(term)),
            Representation::Tuple => return Measured::Size(type_.tuple_size(term)),
            Representation::Unsized => return Measured::Size(0),
            Representation::Reference => return Measured::Size(1),
            _ => constructor.refuse(representation),
        };
        if OUTERMOST && type_.arguments().iter().any(|argument| argument.variable().is_some()) {
            require_bound(body, type_);
        }
        match body.variable().map_or_else(|| measure_body(body, term), Measured::Variable) {
            Measured::Variable(number) => type_ = type_.argument(number),
            size => return size,
        }
    }
}

#[inline(never)]
fn measure_body(body: Type, term: Term) -> Measured {
    measure::<false>(body, term)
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

    #[inline(always)]
    fn arguments(self) -> &'static [Self] {
        let constructor = self.constructor().0;
        let holds_arity = constructor.MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_VARIABLE_ARITY != 0;
        // SAFETY: the arguments follow the constructor, and the arity if the type holds it.
        unsafe {
            let (first, arity) = if holds_arity && self.0.read() != 0 {
                (2, self.0.add(1).read())
            } else {
                (1, constructor.MR_type_ctor_arity as usize)
            };
            std::slice::from_raw_parts(self.0.add(first).cast(), arity)
        }
    }

    #[inline(always)]
    fn argument(self, number: usize) -> Self {
        match self.arguments().get(number.wrapping_sub(1)) {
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
    /// Only for a term that points to a cell.
    #[inline(always)]
    fn size_slot(self, tag: usize) -> usize {
        // SAFETY: a grade that records sizes puts one word before each cell.
        unsafe { std::ptr::with_exposed_provenance::<usize>(self.0 - tag).sub(1).read() }
    }
}

#[derive(Clone, Copy)]
struct Constructor(&'static MR_TypeCtorInfo_Struct);

impl Constructor {
    #[inline(always)]
    fn representation(self) -> Representation {
        Representation::of(self.0.MR_type_ctor_version, self.0.MR_type_ctor_rep_CAST_ME)
    }

    #[inline(always)]
    fn settled_representation(self) -> Representation {
        // The commonest case needs no names: no other ambiguous type has this flag.
        if self.0.MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_VARIABLE_ARITY != 0 {
            return Representation::of(UINT_VERSION, self.0.MR_type_ctor_rep_CAST_ME);
        }
        self.representation_by_name()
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
    fn union_size(self, term: Term) -> usize {
        // With two tag bits the third belongs to the value, and no type has more than four tags.
        let tag = term.0 & if self.0.MR_type_ctor_num_ptags > 4 { 7 } else { 3 };
        let version = self.0.MR_type_ctor_version;
        let table = self.0.MR_type_ctor_layout;
        let indexable = self.0.MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE != 0;
        // SAFETY: a union's layout is a table of its version's entries, and holds the term's tag.
        let location = unsafe {
            if version < UINT_VERSION {
                (*table.cast::<MR_DuPtagLayoutBefore17>().add(tag)).MR_sectag_locn
            } else if indexable || version < SUBTYPES_VERSION {
                (*table.cast::<MR_DuPtagLayout>().add(tag)).MR_sectag_locn
            } else {
                self.subtype_location(tag)
            }
        };
        // Where the secondary tag is: 0 nowhere, 3 and 6 in the cell, 2 and 5 in the term itself.
        match location {
            0 | 3 => term.size_slot(tag),
            2 => 0,
            6 if version >= UINT_VERSION => term.size_slot(tag),
            5 if version >= UINT_VERSION => 0,
            _ => refuse_location(location),
        }
    }

    /// A subtype's table lists only the tags that it uses, in order, so it may be shorter than the
    /// count of tags. Like Mercury, this takes the last entry for a tag that is not listed.
    #[inline(always)]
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

#[cold]
#[inline(never)]
fn refuse_location(location: c_int) -> ! {
    host::fatal(match location {
        1 => "MR_term_size: DIRECT_ARG",
        4 => "MR_term_size: VARIABLE",
        _ => {
            complain!("sectag_locn: ", location);
            "MR_term_size: sectag_locn"
        }
    })
}

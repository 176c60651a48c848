//! Views of GCC's source locations, call graph and loops.
//!
//! GCC has one thread. No view is kept past the call from GCC in which it was made.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::{iter, ptr};

use foldhash::fast::FixedState;

use super::raw::{elements, follow, read, text};
use crate::gcc::host::layout::{Address, Expanded, UserLocation};
use crate::gcc::host::offsets::{self as at, BLOCK, Layout};
use crate::gcc::host::symbols::{self, EdgeListener};
use crate::gcc::host::{Body, Function};

/// `location_t`. Before GCC 15 the upper half is 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Location(u64);

impl Location {
    pub fn is_unknown(self) -> bool {
        self.0 == 0
    }
}

/// Proof that the compiler exports all that the views need.
pub struct Compiler {
    pub layout: Layout,
    /// Before GCC 11, an inlined copy keeps its scope only under `-g`.
    pub may_forget_copies: bool,
    /// Found in the first function.
    node_decl: OnceLock<Option<usize>>,
    cfun: Address,
    current_decl: Address,
    current_pass: Address,
    input_location: Address,
    symbol_table: Address,
    expand: unsafe extern "C" fn(u64) -> Expanded,
    expand_inside_macro: unsafe extern "C" fn(u64, c_int) -> Expanded,
    add_removal_hook: unsafe extern "C" fn(Address, EdgeListener, *mut c_void),
    inline_failure: unsafe extern "C" fn(c_int) -> *const c_char,
    loop_location: unsafe extern "C" fn(Address) -> UserLocation,
    is_for_speed: unsafe extern "C" fn(Address) -> bool,
}

/// A place in the source, in one copy of the code.
#[derive(Default)]
pub struct Place<'a> {
    /// Empty where GCC has no location, as in the whole-program stage of LTO.
    pub file: &'a [u8],
    pub line: u32,
    pub column: u32,
    /// Whether the line is only that of the function.
    pub is_vague: bool,
    pub is_system: bool,
    /// The function that holds the copy.
    pub function: Name<'a>,
    /// The function whose source has the place.
    pub written_in: Name<'a>,
    /// The line in `function` of the call that brought the copy there, or 0.
    pub via: u32,
    /// Tells apart the inlined copies in one function.
    pub copy: u64,
    /// The file, line and column of its text, which for a macro are in the definition.
    pub spelling: (&'a [u8], u32, u32),
}

pub struct LoopShape<'a> {
    pub address: Address,
    pub around: &'a [Address],
    /// Whether it holds neither a branch nor another loop.
    pub is_straight: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Name<'a> {
    pub symbol: &'a [u8],
    /// Without scopes, template arguments or parameters.
    pub plain: &'a [u8],
}

pub struct Call<'a> {
    pub place: Place<'a>,
    /// Empty for a call through a pointer.
    pub callee: Name<'a>,
    /// Why it was not inlined.
    pub failure: &'a [u8],
}

impl Compiler {
    pub fn find() -> Option<Self> {
        let layout = Layout::current().filter(|layout| layout.major_version >= 9)?;
        Some(Self {
            layout,
            may_forget_copies: layout.major_version < 11,
            node_decl: OnceLock::new(),
            cfun: symbols::current_function()?.addr().get(),
            current_decl: symbols::current_declaration()?.addr().get(),
            current_pass: symbols::current_pass()?.addr().get(),
            input_location: symbols::input_location()?,
            symbol_table: symbols::symbol_table()?,
            expand: symbols::expand_wide_location().or(symbols::expand_narrow_location())?,
            expand_inside_macro: symbols::expand_inside_macro()?,
            add_removal_hook: symbols::add_edge_removal_hook()?,
            inline_failure: symbols::inline_failure()?,
            loop_location: symbols::loop_location()?,
            is_for_speed: symbols::is_loop_for_speed()?,
        })
    }

    /// Whether a function turned out not to be laid out as expected.
    pub fn is_unknown(&self) -> bool {
        self.node_decl.get() == Some(&None)
    }

    /// Calls `listener` with each edge that leaves the call graph. A precompiled header replaces
    /// the graph, so the source must have been read.
    pub fn listen_to_removals(&self, listener: EdgeListener) {
        // SAFETY: the symbol table lasts as long as the compile.
        unsafe { (self.add_removal_hook)(read(self.symbol_table), listener, ptr::null_mut()) };
    }

    pub fn pass(&self) -> &'static [u8] {
        // SAFETY: the variable holds null or a pass, which lasts as long as the compile.
        unsafe { text(follow(read(self.current_pass), at::PASS_NAME)) }
    }

    /// The call that GCC is replacing with its callee's body, if that is why the edge is removed.
    ///
    /// # Safety
    /// The address is that of a `cgraph_edge`.
    pub unsafe fn inlined_call(&self, edge: Address) -> Option<Call<'_>> {
        // SAFETY: the caller's promise. Only the call being replaced is sure to have its scopes.
        unsafe {
            let statement: Address = read(edge + at::EDGE_STATEMENT);
            let is_replaced = read::<c_int>(edge + at::EDGE_INLINE_FAILED) == 0
                && statement != 0
                && read::<Address>(edge + at::EDGE_CALLER) == self.current_node()?
                && self.statement_location(statement) == self.location(self.input_location);
            is_replaced.then(|| self.call(edge))
        }
    }

    /// The calls that are left in the current function, when all inlining into it is over.
    pub fn remaining_calls(&self) -> impl Iterator<Item = Call<'_>> {
        let node = self.current_node().unwrap_or_default();
        let edges = move |list| {
            // SAFETY: the node is null or live, and so is each edge of its lists.
            let next =
                |holder, offset| Some(unsafe { follow(holder, offset) }).filter(|&it| it != 0);
            iter::successors(next(node, list), move |&edge| next(edge, at::EDGE_NEXT_CALLEE))
        };
        let all = edges(self.layout.node_calls).chain(edges(self.layout.node_indirect_calls));
        // SAFETY: an edge keeps its statement alive. One outside any basic block is dead code.
        all.filter_map(|edge| unsafe {
            let statement = read(edge + at::EDGE_STATEMENT);
            (follow(statement, self.layout.statement_block) != 0).then(|| self.call(edge))
        })
    }

    /// Where the vectoriser places each loop of the current function, and whether it is to be fast.
    pub fn loops(&self) -> impl Iterator<Item = (Location, bool)> {
        // SAFETY: the loop is live, and both of GCC's functions only read.
        self.loop_addresses().map(|it| unsafe {
            let found = (self.loop_location)(it).location;
            (self.location(ptr::from_ref(&found).expose_provenance()), (self.is_for_speed)(it))
        })
    }

    pub fn loop_shapes(&self) -> impl Iterator<Item = LoopShape<'_>> {
        // The test, the body and the step.
        const STRAIGHT_BLOCKS: u32 = 3;
        // SAFETY: the loop is live, and has null or a vector of the loops around it.
        self.loop_addresses().map(|address| unsafe {
            let around = elements(follow(address, at::LOOP_OUTER_LOOPS));
            let is_straight = read::<u32>(address + at::LOOP_BLOCK_COUNT) <= STRAIGHT_BLOCKS;
            LoopShape { address, around, is_straight }
        })
    }

    fn loop_addresses(&self) -> impl Iterator<Item = Address> {
        // SAFETY: each step is null or live, and the array holds null or loops. The first is the
        // function itself.
        let all = unsafe {
            elements(follow(follow(read(self.cfun), at::FUNCTION_LOOPS), at::LOOPS_ARRAY))
        };
        all.iter().copied().skip(1).filter(|&it| it != 0)
    }

    /// The location and the innermost loop of each statement of the current function that has one.
    pub fn statements(&self) -> impl Iterator<Item = (Location, Address)> {
        // SAFETY: `cfun` is null or live, and so is each statement of its body.
        unsafe {
            let body = Function::new(read(self.cfun)).body();
            let all = body.into_iter().flat_map(Body::gimple).map(|(block, statement)| {
                (self.statement_location(statement.expose_provenance()), block.innermost_loop)
            });
            all.filter(|(location, _)| !location.is_unknown())
        }
    }

    /// # Safety
    /// The address is that of a statement.
    pub unsafe fn statement_location(&self, statement: Address) -> Location {
        // SAFETY: the caller's promise.
        unsafe { self.location(statement + self.layout.statement_location) }
    }

    /// # Safety
    /// The address is that of a `location_t` whose scope, if it has one, is live.
    pub unsafe fn location(&self, address: Address) -> Location {
        // SAFETY: the caller's promise.
        Location(unsafe {
            if self.layout.lines.location_bytes == 8 {
                read(address)
            } else {
                read::<u32>(address).into()
            }
        })
    }

    /// A location that has no line takes that of the call that brought it, or of its function.
    pub fn place(&self, location: Location) -> Place<'_> {
        // SAFETY: the promise made to `location`. A scope's parent is a scope, null or a function.
        // Only the outer scope of an inlined body has a call site, and its origin is the callee.
        unsafe {
            let is_block = |tree| tree != 0 && read::<u16>(tree) == BLOCK;
            let mut found = (self.expand)(location.0);
            let (mut scope, mut written_in, mut via, mut copy) = (found.block, 0, 0, 0);
            while is_block(scope) {
                let call_site = self.location(scope + self.layout.block_call_site);
                if call_site != Location::default() {
                    let call = (self.expand)(call_site.0);
                    let origin = read(scope + self.layout.block_origin);
                    if found.line == 0 {
                        found = call;
                    } else if call.line != 0 {
                        if written_in == 0 && !is_block(origin) {
                            written_in = origin;
                        }
                        via = call.line as u32;
                        copy = FixedState::default().hash_one((copy, via, call.column));
                    }
                }
                scope = read(scope + self.layout.block_parent);
            }
            let function = Some(read(self.current_decl)).filter(|&it| it != 0).unwrap_or(scope);
            let spelt = (self.expand_inside_macro)(location.0, 0);
            let is_vague = found.line == 0;
            if is_vague && function != 0 {
                found = (self.expand)(self.location(function + at::DECLARATION_LOCATION).0);
            }
            Place {
                file: if found.line == 0 { b"" } else { text(found.file.expose_provenance()) },
                line: found.line as u32,
                column: found.column as u32,
                is_vague,
                is_system: found.is_system,
                function: self.name(function),
                written_in: self.name(if written_in == 0 { function } else { written_in }),
                via,
                copy,
                spelling: (
                    text(spelt.file.expose_provenance()),
                    spelt.line as u32,
                    spelt.column as u32,
                ),
            }
        }
    }

    /// # Safety
    /// The address is null or that of a `cgraph_node`.
    pub unsafe fn node_name(&self, node: Address) -> Name<'_> {
        let offset = self.node_decl.get().copied().flatten();
        // SAFETY: the caller's promise, and the offset was seen to hold a declaration.
        offset.map(|offset| unsafe { self.name(follow(node, offset)) }).unwrap_or_default()
    }

    /// Never asks GCC for a symbol, since choosing one early could change the object file.
    unsafe fn name(&self, decl: Address) -> Name<'_> {
        // SAFETY: the callers pass null or a function's declaration.
        let [symbol, plain] = [self.layout.assembler_name, self.layout.declaration_name]
            .map(|field| unsafe { text(follow(follow(decl, field), at::IDENTIFIER_TEXT)) });
        let symbol = symbol.strip_prefix(b"*").unwrap_or(symbol);
        Name { symbol: if symbol.is_empty() { plain } else { symbol }, plain }
    }

    unsafe fn call(&self, edge: Address) -> Call<'_> {
        // SAFETY: the callers pass an edge that has a statement.
        unsafe {
            let statement: Address = read(edge + at::EDGE_STATEMENT);
            let failure = (self.inline_failure)(read(edge + at::EDGE_INLINE_FAILED));
            Call {
                place: self.place(self.statement_location(statement)),
                callee: self.node_name(read(edge + at::EDGE_CALLEE)),
                failure: text(failure.expose_provenance()),
            }
        }
    }

    /// The current function's node, provided that it points back to the function.
    pub fn current_node(&self) -> Option<Address> {
        // SAFETY: the variable holds null or a declaration, which has null or a node.
        unsafe {
            let decl = read(self.current_decl);
            let node = Some(follow(decl, self.layout.declaration_node)).filter(|&it| it != 0)?;
            let find =
                || at::NODE_DECL.into_iter().find(|offset| decl == read::<usize>(node + offset));
            self.node_decl.get_or_init(find).map(|_| node)
        }
    }
}

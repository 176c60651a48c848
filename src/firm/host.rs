//! What we need from libFirm, or from a backend that stands in for it. Any of it may be missing.
//!
//! A libFirm is told from a namesake by `get_irn_node_nr` and `get_irn_irg`, and stays loaded once
//! we have attached to it.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::mem;

use super::layout::{ir_graph, ir_node};
use crate::sys::interpose::Definition;
use crate::sys::text;
use crate::sys::weak::weak_symbols;

type IsActive = unsafe extern "C" fn() -> c_int;
type DumpSnapshot = unsafe extern "C" fn(*const c_char, *const c_char);
type NodeNumber = unsafe extern "C" fn(*const ir_node) -> c_long;
type NodeGraph = unsafe extern "C" fn(*const ir_node) -> *const ir_graph;
type GraphEntity = unsafe extern "C" fn(*const ir_graph) -> *const c_void;
type EntityName = unsafe extern "C" fn(*const c_void) -> *const c_char;

weak_symbols! {
    static NODE_NUMBER: Option<NodeNumber> = "get_irn_node_nr";
    static NODE_GRAPH: Option<NodeGraph> = "get_irn_irg";
    static GRAPH_ENTITY: Option<GraphEntity> = "get_irg_entity";
    static ENTITY_NAME: Option<EntityName> = "get_entity_ld_name";
    // The linker's `--wrap` fills these in, in a program that has the archive linked in.
    static REAL_IS_ACTIVE: Option<IsActive> = "__real_stat_is_active";
    static REAL_DUMP_SNAPSHOT: Option<DumpSnapshot> = "__real_stat_dump_snapshot";
}

/// Whether the library that holds `definition` is a libFirm, or is built on one.
pub fn is_libfirm(definition: Definition) -> bool {
    [c"get_irn_node_nr", c"get_irn_irg"].iter().any(|name| definition.sibling(name).is_some())
}

/// Whether `definition` is one that we replace. A backend may keep its accessors apart from it.
pub fn is_host(definition: Definition) -> bool {
    NODE_NUMBER.is_some() || is_libfirm(definition)
}

pub struct Host {
    pub route: &'static str,
    pub dump_snapshot: Option<DumpSnapshot>,
    pub node_graph: Option<NodeGraph>,
    pub is_active: IsActive,
    pub node_number: NodeNumber,
    naming: Option<(GraphEntity, EntityName)>,
}

impl Host {
    pub fn find() -> Self {
        extern "C" fn always() -> c_int {
            1
        }
        // libFirm's release builds do the same.
        extern "C" fn address(node: *const ir_node) -> c_long {
            node.addr() as c_long
        }
        // SAFETY: each name comes with the type that it has in a host.
        unsafe {
            let is_active = or_loaded(REAL_IS_ACTIVE, c"stat_is_active");
            let dump_snapshot = or_loaded(REAL_DUMP_SNAPSHOT, c"stat_dump_snapshot");
            Self {
                route: match (REAL_DUMP_SNAPSHOT, dump_snapshot) {
                    (Some(_), _) => "wrapped",
                    (None, Some(_)) => "dynamic",
                    (None, None) => "standalone",
                },
                dump_snapshot,
                is_active: is_active.unwrap_or(always),
                node_number: or_loaded(NODE_NUMBER, c"get_irn_node_nr").unwrap_or(address),
                node_graph: or_loaded(NODE_GRAPH, c"get_irn_irg"),
                naming: or_loaded(GRAPH_ENTITY, c"get_irg_entity")
                    .zip(or_loaded(ENTITY_NAME, c"get_entity_ld_name")),
            }
        }
    }

    /// The linker name of a graph's function.
    ///
    /// # Safety
    /// `graph` is null or the host's, and the name is not used once the host runs again.
    pub unsafe fn function_name<'a>(&self, graph: *const ir_graph) -> Option<&'a [u8]> {
        let (graph_entity, entity_name) = self.naming.filter(|_| !graph.is_null())?;
        // SAFETY: each accessor gets a live object of its kind, and the last returns a C string.
        unsafe {
            let entity = Some(graph_entity(graph)).filter(|entity| !entity.is_null())?;
            text(entity_name(entity))
        }
    }
}

/// A weak reference misses the functions that ours hide, and a libFirm that was opened later.
///
/// # Safety
/// `F` must be the type of a host's function of this name.
unsafe fn or_loaded<F>(weak: Option<F>, name: &CStr) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<Definition>()) };
    // SAFETY: the caller vouches for the type.
    let as_function = |found: Definition| unsafe { mem::transmute_copy(&found.pinned().0) };
    weak.or_else(|| Definition::hidden(name, is_host).map(as_function))
}

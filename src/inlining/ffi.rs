//! The functions of `dropstat/inlining.h`.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::{io, slice};

use super::layout::Status::*;
use super::layout::*;
use super::{Call, Error, Hotness, LogStyle, Node, Proposal, Tree};
use crate::sys::text;

/// An inlining dependency tree.
pub struct TreeHandle(Tree);

/// A set of one tree's nodes. It may outlive the tree.
pub struct ProposalHandle(Proposal);

fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    work().err().unwrap_or(DROPSTAT_IDT_OK)
}

fn required<T>(pointer: Option<T>) -> Result<T, Status> {
    pointer.ok_or(DROPSTAT_IDT_BAD_ARGUMENT)
}

fn put<T>(output: Option<&mut MaybeUninit<T>>, value: T) {
    if let Some(output) = output {
        output.write(value);
    }
}

struct HostLog<F>(F);

impl<F: FnMut(&[u8]) -> bool> io::Write for HostLog<F> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0(line) { Ok(line.len()) } else { Err(io::ErrorKind::Other.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// # Safety
/// `writer` is null or may be called with `context`.
unsafe fn log_to_host(
    style: u32,
    writer: LineWriter,
    context: *mut c_void,
    log: impl FnOnce(LogStyle, &mut dyn io::Write) -> io::Result<()>,
) -> Result<(), Status> {
    let style = match style {
        DROPSTAT_IDT_LOG_VERBOSE => LogStyle::Verbose,
        DROPSTAT_IDT_LOG_TRACE => LogStyle::Trace,
        _ => return Err(DROPSTAT_IDT_BAD_ARGUMENT),
    };
    let writer = required(writer)?;
    // SAFETY: the caller's promise; the pointer and length come from one slice.
    let write = |line: &[u8]| unsafe { writer(context, line.as_ptr().cast(), line.len()) };
    log(style, &mut HostLog(write)).map_err(|_| DROPSTAT_IDT_WRITE_FAILED)
}

/// Describes a `dropstat_idt_status`, in a string that is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_status_message(status: c_int) -> *const c_char {
    let message = match status {
        0 => c"success",
        1 => c"a required pointer is NULL, or a constant is unknown",
        2 => Error::BadIndex.message(),
        3 => Error::BadParent.message(),
        4 => Error::BadRatio.message(),
        5 => Error::TooLarge.message(),
        6 => Error::OutOfMemory.message(),
        7 => c"the log's writer failed",
        _ => c"unknown status",
    };
    message.as_ptr()
}

/// Gives the budget that OMR allows a method of this size, at `DROPSTAT_IDT_WARM`,
/// `DROPSTAT_IDT_HOT` or `DROPSTAT_IDT_SCORCHING`.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_root_budget(
    bytecode_size: u32,
    hotness: u32,
    budget: Option<&mut MaybeUninit<u32>>,
) -> Status {
    status(|| {
        let hotness = match hotness {
            DROPSTAT_IDT_WARM => Hotness::Warm,
            DROPSTAT_IDT_HOT => Hotness::Hot,
            DROPSTAT_IDT_SCORCHING => Hotness::Scorching,
            _ => return Err(DROPSTAT_IDT_BAD_ARGUMENT),
        };
        required(budget)?.write(hotness.budget(bytecode_size));
        Ok(())
    })
}

/// Makes a tree that holds only its root, to be freed with `dropstat_idt_free`. `budget` is the
/// most that the chosen calls may cost. Copies the name. Returns NULL if the name is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_idt_new(
    root_name: *const c_char,
    budget: u32,
) -> Option<Box<TreeHandle>> {
    // SAFETY: the host passes null or a C string.
    Some(Box::new(TreeHandle(Tree::new(unsafe { text(root_name) }?, budget))))
}

/// Frees a tree. NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_free(tree: Option<Box<TreeHandle>>) {
    drop(tree);
}

/// Adds the last child of `parent`, which may be any node, and copies its name. `call_ratio` is how
/// many times the call runs for each entry to the parent. `index` may be NULL.
///
/// Fails with `DROPSTAT_IDT_BAD_PARENT` or `DROPSTAT_IDT_BAD_RATIO`, or with
/// `DROPSTAT_IDT_TOO_LARGE` once the tree has 2^31 nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_idt_add_child(
    tree: Option<&mut TreeHandle>,
    parent: i32,
    name: *const c_char,
    bytecode_index: u32,
    bytecode_size: u32,
    call_ratio: f32,
    index: Option<&mut MaybeUninit<i32>>,
) -> Status {
    status(|| {
        // SAFETY: the host passes null or a C string.
        let name = required(unsafe { text(name) })?;
        let call = Call::new(bytecode_index, bytecode_size, call_ratio);
        put(index, required(tree)?.0.add_child(parent, name, call)?);
        Ok(())
    })
}

/// Sets how many optimisations inlining the node would unlock.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_set_static_benefit(
    tree: Option<&mut TreeHandle>,
    index: i32,
    static_benefit: u32,
) -> Status {
    status(|| Ok(required(tree)?.0.set_static_benefit(index, static_benefit)?))
}

/// The number of nodes, the root included; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_node_count(tree: Option<&TreeHandle>) -> u32 {
    tree.map_or(0, |tree| tree.0.nodes().len() as u32)
}

/// The sum of every node's cost; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_total_cost(tree: Option<&TreeHandle>) -> u64 {
    tree.map_or(0, |tree| tree.0.total_cost())
}

/// Looks a node up, in constant time. The tree need not be flattened.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_get_node(
    tree: Option<&TreeHandle>,
    index: i32,
    node: Option<&mut MaybeUninit<NodeInfo>>,
) -> Status {
    status(|| {
        required(node)?.write(required(tree)?.0.node(index)?.into());
        Ok(())
    })
}

/// Gives the first child of `parent` that is called from `bytecode_index`, or `DROPSTAT_IDT_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_find_child(
    tree: Option<&TreeHandle>,
    parent: i32,
    bytecode_index: u32,
    index: Option<&mut MaybeUninit<i32>>,
) -> Status {
    status(|| {
        let child = required(tree)?.0.find_child(parent, bytecode_index)?;
        required(index)?.write(child.map_or(DROPSTAT_IDT_NONE, Node::index));
        Ok(())
    })
}

/// Builds the table behind `dropstat_idt_get_subtree` now, in place of at its first use. The table
/// takes one pass over the tree, and is kept until a node is added.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_flatten(tree: Option<&TreeHandle>) -> Status {
    status(|| {
        required(tree)?.0.flatten();
        Ok(())
    })
}

/// Gives the number of nodes below a node, and their cost plus its own. Either output may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_get_subtree(
    tree: Option<&TreeHandle>,
    index: i32,
    descendants: Option<&mut MaybeUninit<u32>>,
    recursive_cost: Option<&mut MaybeUninit<u64>>,
) -> Status {
    status(|| {
        let subtree = required(tree)?.0.subtree(index)?;
        put(descendants, subtree.descendants);
        put(recursive_cost, subtree.recursive_cost);
        Ok(())
    })
}

/// Gives the node at `position` in OMR's priority order, where 0 is the root. Of the nodes whose
/// parent has come, the next has the lowest benefit, then the lowest cost, then the lowest index.
/// The order is worked out only as far as it is asked for, and kept until the tree changes.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_queue_get(
    tree: Option<&mut TreeHandle>,
    position: u32,
    index: Option<&mut MaybeUninit<i32>>,
) -> Status {
    status(|| {
        required(index)?.write(required(tree)?.0.queue_get(position as usize)?.index());
        Ok(())
    })
}

/// Passes each `#IDT` line to `writer`, along with `context`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_idt_write_log(
    tree: Option<&TreeHandle>,
    style: u32,
    writer: LineWriter,
    context: *mut c_void,
) -> Status {
    status(|| {
        let tree = &required(tree)?.0;
        // SAFETY: the host's writer takes the host's context.
        unsafe { log_to_host(style, writer, context, |style, log| tree.write_log(style, log)) }
    })
}

/// Chooses the set with the most benefit that fits the root's budget and holds the parent of each
/// of its nodes. It always holds the root. Free it with `dropstat_idt_proposal_free`.
///
/// Fails at once with `DROPSTAT_IDT_TOO_LARGE` past `DROPSTAT_IDT_MAX_PACKING_CELLS` or
/// `DROPSTAT_IDT_MAX_PACKING_BUDGET`, and with `DROPSTAT_IDT_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_pack(
    tree: Option<&TreeHandle>,
    proposal: Option<&mut MaybeUninit<Box<ProposalHandle>>>,
) -> Status {
    status(|| {
        required(proposal)?.write(Box::new(ProposalHandle(required(tree)?.0.pack()?)));
        Ok(())
    })
}

/// Makes a proposal of any nodes, to log or weigh a choice made elsewhere. It need not fit the
/// budget or hold each node's parent. `indices` may be NULL if `count` is 0. Free the result with
/// `dropstat_idt_proposal_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_idt_proposal_new(
    tree: Option<&TreeHandle>,
    indices: *const i32,
    count: usize,
    proposal: Option<&mut MaybeUninit<Box<ProposalHandle>>>,
) -> Status {
    let indices = match count {
        0 => &[],
        _ if indices.is_null() => return DROPSTAT_IDT_BAD_ARGUMENT,
        // SAFETY: the host passes that many indices.
        _ => unsafe { slice::from_raw_parts(indices, count) },
    };
    status(|| {
        let made = Proposal::new(&required(tree)?.0, indices.iter().copied())?;
        required(proposal)?.write(Box::new(ProposalHandle(made)));
        Ok(())
    })
}

/// Frees a proposal. NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_free(proposal: Option<Box<ProposalHandle>>) {
    drop(proposal);
}

/// The number of nodes in the set, the root included; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_count(proposal: Option<&ProposalHandle>) -> usize {
    proposal.map_or(0, |proposal| proposal.0.indices().len())
}

/// The nodes in ascending order, which puts callers before their callees. The proposal owns the
/// array. NULL if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_indices(proposal: Option<&ProposalHandle>) -> *const i32 {
    let indices = proposal.map(|proposal| proposal.0.indices()).filter(|set| !set.is_empty());
    indices.map_or(std::ptr::null(), <[i32]>::as_ptr)
}

/// Whether the node is in the set; false for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_contains(
    proposal: Option<&ProposalHandle>,
    index: i32,
) -> bool {
    proposal.is_some_and(|proposal| proposal.0.contains(index))
}

/// The sum of the nodes' costs; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_cost(proposal: Option<&ProposalHandle>) -> u64 {
    proposal.map_or(0, |proposal| proposal.0.cost())
}

/// The sum of the nodes' benefits when the proposal was made, the root's included; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_idt_proposal_benefit(proposal: Option<&ProposalHandle>) -> f64 {
    proposal.map_or(0.0, |proposal| proposal.0.benefit())
}

/// Passes each `#Proposal` line to `writer`, along with `context`, which may be NULL. `tree` is
/// the one that the proposal was made from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_idt_proposal_write_log(
    proposal: Option<&ProposalHandle>,
    tree: Option<&TreeHandle>,
    style: u32,
    writer: LineWriter,
    context: *mut c_void,
) -> Status {
    status(|| {
        let (proposal, tree) = (&required(proposal)?.0, &required(tree)?.0);
        if let Some(&last) = proposal.indices().last() {
            tree.node(last)?;
        }
        // SAFETY: the host's writer takes the host's context.
        unsafe {
            log_to_host(style, writer, context, |style, log| proposal.write_log(tree, style, log))
        }
    })
}

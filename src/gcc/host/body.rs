//! The size of a function's body, read from its flow graph.
//!
//! Two layouts vary between releases, and are recognised from the function itself. A body that
//! matches neither has 0 statements.

use std::ffi::c_void;
use std::iter::successors;

use super::layout::{self, BasicBlock, ControlFlowGraph, Instruction};
use super::word;

/// A function as a pass finds it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Size {
    pub blocks: u32,
    pub edges: u32,
    pub statements: u32,
}

/// Counting a function's statements visits each one. So later passes share a count for as long as
/// the function cannot have grown by much.
#[derive(Default)]
pub struct Sizer {
    function: Option<u32>,
    size: Size,
    allocated_bytes: u64,
    uses: u32,
}

impl Sizer {
    /// A new statement takes about 100 bytes with its operands.
    const BYTES_FOR_EACH_STATEMENT: u64 = 16;

    /// `function` is any number that tells it from the others. Deleting statements leaves no trace,
    /// hence `most_uses`.
    #[inline]
    pub fn size(
        &mut self,
        function: u32,
        body: Body,
        allocated_bytes: u64,
        most_uses: u32,
    ) -> Size {
        let (blocks, edges) = (body.blocks(), body.edges());
        let holds = self.function == Some(function)
            && self.uses < most_uses
            && self.size.blocks.abs_diff(blocks) <= blocks / 8
            && allocated_bytes - self.allocated_bytes
                <= Self::BYTES_FOR_EACH_STATEMENT * u64::from(self.size.statements);
        if !holds {
            let size = Size { blocks, edges, statements: body.statements() };
            *self = Self { function: Some(function), size, allocated_bytes, uses: 0 };
        }
        self.uses += 1;
        Size { blocks, edges, ..self.size }
    }
}

/// A live flow graph, between two passes.
#[derive(Clone, Copy)]
pub struct Body<'a>(pub(super) &'a ControlFlowGraph);

impl<'a> Body<'a> {
    /// With the entry and the exit.
    pub fn blocks(self) -> u32 {
        self.0.n_basic_blocks as u32
    }

    pub fn edges(self) -> u32 {
        self.0.n_edges as u32
    }

    /// GIMPLE statements or RTL instructions, without labels, PHI nodes, notes and what is there
    /// only for debuggers. This visits each one.
    #[inline(never)]
    fn statements(self) -> u32 {
        let count =
            self.real_blocks().next().and_then(|first| match first.flags & layout::BB_RTL {
                0 => self.real_blocks().map(|it| Some(gimple_statements(it)?.count() as u32)).sum(),
                _ => rtl_instructions(first),
            });
        count.unwrap_or(0)
    }

    /// The same statements, each with its block. The body must still be GIMPLE.
    pub fn gimple(self) -> impl Iterator<Item = (&'a BasicBlock, *const c_void)> {
        self.real_blocks().flat_map(|block| {
            gimple_statements(block).into_iter().flatten().map(move |statement| (block, statement))
        })
    }

    fn real_blocks(self) -> impl Iterator<Item = &'a BasicBlock> {
        // SAFETY: a graph's entry and exit are null or live, and so is each block's next.
        let block = |block: *const BasicBlock| unsafe { block.as_ref() };
        let is_known = |entry: &&BasicBlock| {
            (entry.index, block(self.0.exit).map(|exit| exit.index)) == (0, Some(1))
                && entry.previous.is_null()
        };
        successors(block(self.0.entry).filter(is_known), move |before| block(before.next))
            .filter(|block| block.index > 1)
    }
}

fn gimple_statements(block: &BasicBlock) -> Option<impl Iterator<Item = *const c_void>> {
    let live = |statement: *const c_void| Some(statement).filter(|it| !it.is_null());
    // SAFETY: a block's statements are live, and longer than any of these words. The word after
    // the one that points back to the block is null or the next statement.
    unsafe {
        let is_home = |&at: &usize| {
            live(block.first).is_none_or(|it| word(it, at) == std::ptr::from_ref(block).cast())
        };
        let next = layout::STATEMENT_BLOCK_WORDS.into_iter().find(is_home)? + 1;
        let all = successors(live(block.first), move |&it| live(word(it, next)));
        Some(all.filter(|it| !layout::NO_STATEMENT_CODES.contains(&*it.cast::<u8>())))
    }
}

/// Follows the function's one chain, since the last passes no longer keep the blocks' ends right.
fn rtl_instructions(first: &BasicBlock) -> Option<u32> {
    // SAFETY: a block keeps its head alive, and each instruction its neighbours.
    let instruction = |instruction: *const Instruction| unsafe { instruction.as_ref() };
    let head = instruction(first.first.cast())?;
    let is_code = |&at: &usize| layout::BLOCK_HEAD_CODES.contains(&head.header[at]);
    let code = layout::RTX_CODE_BYTES.into_iter().find(is_code)?;
    let before = successors(instruction(head.previous), |it| instruction(it.previous));
    let after = successors(instruction(head.next), |it| instruction(it.next));
    let is_real = |it: &&Instruction| layout::INSTRUCTION_CODES.contains(&it.header[code]);
    Some(before.chain(after).filter(is_real).count() as u32)
}

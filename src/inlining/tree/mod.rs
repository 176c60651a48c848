//! The tree itself. Nodes sit in one vector, parents first, so nothing needs recursion.

mod queue;

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::{fmt, iter};

use self::queue::Queue;
use super::Error;

/// The root's index. Other nodes get 0, 1, 2... as they are added.
pub const ROOT: i32 = -1;

/// Low enough that the benefits of a full tree have a finite sum.
const MAX_ROOT_CALL_RATIO: f64 = 1e288;

/// A call that could be inlined.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// Where the call is in its caller.
    pub bytecode_index: u32,
    /// The callee's size, which is what inlining it costs.
    pub bytecode_size: u32,
    /// How many times the call runs for each entry to its caller.
    pub ratio: f32,
}

impl Call {
    /// Takes the fields in their order.
    pub fn new(bytecode_index: u32, bytecode_size: u32, ratio: f32) -> Self {
        Self { bytecode_index, bytecode_size, ratio }
    }
}

/// The method being compiled, or one candidate for inlining.
#[derive(Clone)]
pub struct Node {
    /// Ends in a NUL, for C.
    name: Box<[u8]>,
    call: Call,
    root_call_ratio: f64,
    static_benefit: u32,
    budget: u32,
    index: i32,
    parent: Option<i32>,
    child_count: u32,
    pub(super) first_child: Option<i32>,
    last_child: Option<i32>,
    pub(super) next_sibling: Option<i32>,
}

impl Node {
    fn new(index: i32, name: &[u8], call: Call, budget: u32) -> Self {
        Self {
            name: [name, b"\0"].concat().into(),
            call,
            root_call_ratio: 1.0,
            static_benefit: 0,
            budget,
            index,
            parent: None,
            child_count: 0,
            first_child: None,
            last_child: None,
            next_sibling: None,
        }
    }

    /// The node's index in its tree.
    pub fn index(&self) -> i32 {
        self.index
    }

    /// The caller's index; `None` for the root.
    pub fn parent(&self) -> Option<i32> {
        self.parent
    }

    /// The method's name.
    pub fn name(&self) -> &[u8] {
        &self.name[..self.name.len() - 1]
    }

    pub(super) fn name_with_nul(&self) -> &[u8] {
        &self.name
    }

    /// The call as it was added. The root's has bytecode index `u32::MAX`, size 0 and ratio 1.
    pub fn call(&self) -> Call {
        self.call
    }

    /// The callee's bytecode size; 0 for the root.
    pub fn cost(&self) -> u32 {
        self.call.bytecode_size
    }

    /// The parent's budget less this node's cost. As in OMR, it wraps below zero.
    pub fn budget(&self) -> u32 {
        self.budget
    }

    /// How many times the call runs for each entry to the root.
    pub fn root_call_ratio(&self) -> f64 {
        self.root_call_ratio
    }

    /// What [`Tree::set_static_benefit`] last set; 0 at first.
    pub fn static_benefit(&self) -> u32 {
        self.static_benefit
    }

    /// Root call ratio x (1 + static benefit) x 10.
    pub fn benefit(&self) -> f64 {
        self.root_call_ratio * (1.0 + f64::from(self.static_benefit)) * 10.0
    }

    /// How many children the node has.
    pub fn child_count(&self) -> u32 {
        self.child_count
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Node")
            .field("index", &self.index)
            .field("parent", &self.parent)
            .field("name", &String::from_utf8_lossy(self.name()))
            .field("call", &self.call)
            .field("static_benefit", &self.static_benefit)
            .finish_non_exhaustive()
    }
}

/// Totals over a node and everything below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subtree {
    /// The nodes below it.
    pub descendants: u32,
    /// Its own cost and theirs.
    pub recursive_cost: u64,
}

/// An inlining dependency tree. The [module](super) has an example.
#[derive(Clone, Debug)]
pub struct Tree {
    nodes: Vec<Node>,
    total_cost: u64,
    subtrees: OnceLock<Vec<Subtree>>,
    queue: Queue,
}

/// Where a valid index is in [`Tree::nodes`].
pub(super) fn slot(index: i32) -> usize {
    index.wrapping_add(1) as u32 as usize
}

impl Tree {
    /// A tree that holds only its root. `budget` is the most that the chosen calls may cost.
    pub fn new(root_name: impl AsRef<[u8]>, budget: u32) -> Self {
        let root = Node::new(ROOT, root_name.as_ref(), Call::new(u32::MAX, 0, 1.0), budget);
        Self {
            nodes: vec![root],
            total_cost: 0,
            subtrees: OnceLock::new(),
            queue: Queue::default(),
        }
    }

    /// Adds the last child of `parent`, which may be any node, and returns its index.
    pub fn add_child(
        &mut self,
        parent: i32,
        name: impl AsRef<[u8]>,
        call: Call,
    ) -> Result<i32, Error> {
        let caller = self.node(parent).map_err(|_| Error::BadParent)?;
        let root_call_ratio = caller.root_call_ratio * f64::from(call.ratio);
        if !(call.ratio >= 0.0 && root_call_ratio <= MAX_ROOT_CALL_RATIO) {
            return Err(Error::BadRatio);
        }
        let index = i32::try_from(self.nodes.len()).map_err(|_| Error::TooLarge)? - 1;
        let budget = caller.budget.wrapping_sub(call.bytecode_size);
        let node = Node::new(index, name.as_ref(), call, budget);
        self.nodes.push(Node { parent: Some(parent), root_call_ratio, ..node });

        let caller = &mut self.nodes[slot(parent)];
        caller.child_count += 1;
        match caller.last_child.replace(index) {
            Some(sibling) => self.nodes[slot(sibling)].next_sibling = Some(index),
            None => caller.first_child = Some(index),
        }
        self.total_cost += u64::from(call.bytecode_size);
        self.subtrees.take();
        self.queue.restart();
        Ok(index)
    }

    /// Sets how many optimisations inlining the node would unlock.
    pub fn set_static_benefit(&mut self, index: i32, static_benefit: u32) -> Result<(), Error> {
        self.nodes.get_mut(slot(index)).ok_or(Error::BadIndex)?.static_benefit = static_benefit;
        self.queue.restart();
        Ok(())
    }

    /// Every node in the order of its index, so the root comes first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The method being compiled.
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// Looks a node up, in constant time.
    pub fn node(&self, index: i32) -> Result<&Node, Error> {
        self.nodes.get(slot(index)).ok_or(Error::BadIndex)
    }

    /// The sum of every node's cost.
    pub fn total_cost(&self) -> u64 {
        self.total_cost
    }

    /// A node's children, in the order they were added.
    pub fn children(&self, parent: i32) -> Result<impl Iterator<Item = &Node>, Error> {
        Ok(children(&self.nodes, self.node(parent).map_err(|_| Error::BadParent)?))
    }

    /// The first child of `parent` that is called from `bytecode_index`.
    pub fn find_child(&self, parent: i32, bytecode_index: u32) -> Result<Option<&Node>, Error> {
        Ok(self.children(parent)?.find(|child| child.call.bytecode_index == bytecode_index))
    }

    /// The totals of every subtree, in the order of [`nodes`](Self::nodes).
    ///
    /// The table takes one pass over the tree, and is kept until a node is added.
    pub fn flatten(&self) -> &[Subtree] {
        self.subtrees.get_or_init(|| {
            let alone =
                |node: &Node| Subtree { descendants: 0, recursive_cost: node.cost().into() };
            let mut subtrees: Vec<_> = self.nodes.iter().map(alone).collect();
            for (at, node) in self.nodes.iter().enumerate().rev() {
                if let Some(parent) = node.parent {
                    let child = subtrees[at];
                    subtrees[slot(parent)].descendants += 1 + child.descendants;
                    subtrees[slot(parent)].recursive_cost += child.recursive_cost;
                }
            }
            subtrees
        })
    }

    /// One node's row of [`flatten`](Self::flatten).
    pub fn subtree(&self, index: i32) -> Result<Subtree, Error> {
        self.flatten().get(slot(index)).copied().ok_or(Error::BadIndex)
    }

    /// The node at `position` in OMR's priority order.
    ///
    /// Of the nodes whose parent has come, the next is the one with the lowest benefit, then the
    /// lowest cost, then the lowest index. The order is worked out only as far as it is asked for,
    /// and kept until the tree changes.
    ///
    /// ```
    /// # use dropstat::inlining::{Call, ROOT, Tree};
    /// let mut tree = Tree::new("main", 100);
    /// tree.add_child(ROOT, "often", Call::new(1, 10, 3.0))?;
    /// tree.add_child(ROOT, "seldom", Call::new(5, 10, 0.5))?;
    /// assert_eq!(tree.queue_get(0)?.index(), ROOT);
    /// assert_eq!(tree.queue_get(1)?.name(), b"seldom");
    /// # Ok::<(), dropstat::inlining::Error>(())
    /// ```
    pub fn queue_get(&mut self, position: usize) -> Result<&Node, Error> {
        self.queue.get(&self.nodes, position).ok_or(Error::BadIndex)
    }

    /// Every node but the root, in the order of OMR's logs.
    pub(super) fn candidates_breadth_first(&self) -> impl Iterator<Item = &Node> {
        let mut waiting: VecDeque<_> = children(&self.nodes, self.root()).collect();
        iter::from_fn(move || {
            let node = waiting.pop_front()?;
            waiting.extend(children(&self.nodes, node));
            Some(node)
        })
    }
}

pub(super) fn children<'a>(
    nodes: &'a [Node],
    parent: &Node,
) -> impl Iterator<Item = &'a Node> + use<'a> {
    let follow = |link: Option<i32>| link.map(|index| &nodes[slot(index)]);
    iter::successors(follow(parent.first_child), move |child| follow(child.next_sibling))
}

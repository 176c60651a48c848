/* The inlining dependency tree of Eclipse OMR, with an exact choice of what to inline.
 *
 * NULL: a pointer is required unless its function says otherwise. A missing one gives
 * DROPSTAT_IDT_BAD_ARGUMENT, and an index that is not in the tree DROPSTAT_IDT_BAD_INDEX.
 * Threads: any number may share a tree or a proposal through const pointers. Other calls need it
 * to themselves. Different trees have nothing in common.
 * Memory: only the packing table's allocation can fail softly. Any other failure aborts. */

#ifndef DROPSTAT_INLINING_H
#define DROPSTAT_INLINING_H

/* Generated from src/inlining by cbindgen. Do not edit. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The root's index. Other nodes get 0, 1, 2... as they are added.
 */
#define DROPSTAT_IDT_ROOT -1

/**
 * No node: the root's parent, a leaf's first child, a last child's next sibling.
 */
#define DROPSTAT_IDT_NONE -2

/**
 * The limit on nodes x budget for packing a tree that does not fit whole.
 */
#define DROPSTAT_IDT_MAX_PACKING_CELLS 2147483648

/**
 * The limit on the budget for packing a tree that does not fit whole.
 */
#define DROPSTAT_IDT_MAX_PACKING_BUDGET 4194304

/**
 * Hotness: warm or below.
 */
#define DROPSTAT_IDT_WARM 0

/**
 * Hotness: hot, or very hot without profiling.
 */
#define DROPSTAT_IDT_HOT 1

/**
 * Hotness: scorching, or very hot with profiling.
 */
#define DROPSTAT_IDT_SCORCHING 2

/**
 * Log style: each line starts with `#BenefitInliner: `.
 */
#define DROPSTAT_IDT_LOG_VERBOSE 0

/**
 * Log style: no prefix, and an empty line after a proposal.
 */
#define DROPSTAT_IDT_LOG_TRACE 1

/**
 * What a call came to. After an error, the tree and every output are as they were.
 */
typedef enum dropstat_idt_status {
    /**
     * Success.
     */
    DROPSTAT_IDT_OK = 0,
    /**
     * A required pointer is NULL, or a hotness or log style is unknown.
     */
    DROPSTAT_IDT_BAD_ARGUMENT = 1,
    /**
     * No node has this index, or the queue has no such position.
     */
    DROPSTAT_IDT_BAD_INDEX = 2,
    /**
     * No node has the index given as the parent.
     */
    DROPSTAT_IDT_BAD_PARENT = 3,
    /**
     * A call ratio is NaN, negative or infinite, or takes the root call ratio past 1e288.
     */
    DROPSTAT_IDT_BAD_RATIO = 4,
    /**
     * The tree is full, or past one of the packing limits.
     */
    DROPSTAT_IDT_TOO_LARGE = 5,
    /**
     * The packing table could not be allocated.
     */
    DROPSTAT_IDT_OUT_OF_MEMORY = 6,
    /**
     * The writer returned false. The lines before that one were written.
     */
    DROPSTAT_IDT_WRITE_FAILED = 7,
} dropstat_idt_status;

/**
 * A set of one tree's nodes. It may outlive the tree.
 */
typedef struct dropstat_idt_proposal dropstat_idt_proposal;

/**
 * An inlining dependency tree.
 */
typedef struct dropstat_idt dropstat_idt;

/**
 * A copy of one node.
 */
typedef struct dropstat_idt_node {
    /**
     * The method's name, owned by the tree and valid until it is freed.
     */
    const char *name;
    /**
     * Root call ratio x (1 + static benefit) x 10.
     */
    double benefit;
    /**
     * How many times the call runs for each entry to the root.
     */
    double root_call_ratio;
    /**
     * How many times the call runs for each entry to its caller.
     */
    float call_ratio;
    /**
     * The node's own index.
     */
    int32_t index;
    /**
     * The caller, or `DROPSTAT_IDT_NONE` for the root.
     */
    int32_t parent;
    /**
     * The child that was added first, or `DROPSTAT_IDT_NONE`.
     */
    int32_t first_child;
    /**
     * The parent's next child, or `DROPSTAT_IDT_NONE`.
     */
    int32_t next_sibling;
    /**
     * How many children it has.
     */
    uint32_t child_count;
    /**
     * Where the call is in its caller; `UINT32_MAX` for the root.
     */
    uint32_t bytecode_index;
    /**
     * The callee's bytecode size; 0 for the root.
     */
    uint32_t cost;
    /**
     * The parent's budget less this node's cost. As in OMR, it wraps below zero.
     */
    uint32_t budget;
    /**
     * What `dropstat_idt_set_static_benefit` last set; 0 at first.
     */
    uint32_t static_benefit;
    /**
     * Zeroes, kept for later fields.
     */
    uint64_t reserved[4];
} dropstat_idt_node;

/**
 * Takes one line of a log: `length` bytes that end in a newline, with no NUL after them.
 * Returns false to stop. It must not change the tree, throw or `longjmp`.
 */
typedef bool (*dropstat_idt_writer)(void *context, const char *line, size_t length);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Describes a `dropstat_idt_status`, in a string that is never freed.
 */
const char *dropstat_idt_status_message(int status);

/**
 * Gives the budget that OMR allows a method of this size, at `DROPSTAT_IDT_WARM`,
 * `DROPSTAT_IDT_HOT` or `DROPSTAT_IDT_SCORCHING`.
 */
enum dropstat_idt_status dropstat_idt_root_budget(uint32_t bytecode_size,
                                                  uint32_t hotness,
                                                  uint32_t *budget);

/**
 * Makes a tree that holds only its root, to be freed with `dropstat_idt_free`. `budget` is the
 * most that the chosen calls may cost. Copies the name. Returns NULL if the name is NULL.
 */
struct dropstat_idt *dropstat_idt_new(const char *root_name, uint32_t budget);

/**
 * Frees a tree. NULL is ignored.
 */
void dropstat_idt_free(struct dropstat_idt *tree);

/**
 * Adds the last child of `parent`, which may be any node, and copies its name. `call_ratio` is how
 * many times the call runs for each entry to the parent. `index` may be NULL.
 *
 * Fails with `DROPSTAT_IDT_BAD_PARENT` or `DROPSTAT_IDT_BAD_RATIO`, or with
 * `DROPSTAT_IDT_TOO_LARGE` once the tree has 2^31 nodes.
 */
enum dropstat_idt_status dropstat_idt_add_child(struct dropstat_idt *tree,
                                                int32_t parent,
                                                const char *name,
                                                uint32_t bytecode_index,
                                                uint32_t bytecode_size,
                                                float call_ratio,
                                                int32_t *index);

/**
 * Sets how many optimisations inlining the node would unlock.
 */
enum dropstat_idt_status dropstat_idt_set_static_benefit(struct dropstat_idt *tree,
                                                         int32_t index,
                                                         uint32_t static_benefit);

/**
 * The number of nodes, the root included; 0 for NULL.
 */
uint32_t dropstat_idt_node_count(const struct dropstat_idt *tree);

/**
 * The sum of every node's cost; 0 for NULL.
 */
uint64_t dropstat_idt_total_cost(const struct dropstat_idt *tree);

/**
 * Looks a node up, in constant time. The tree need not be flattened.
 */
enum dropstat_idt_status dropstat_idt_get_node(const struct dropstat_idt *tree,
                                               int32_t index,
                                               struct dropstat_idt_node *node);

/**
 * Gives the first child of `parent` that is called from `bytecode_index`, or `DROPSTAT_IDT_NONE`.
 */
enum dropstat_idt_status dropstat_idt_find_child(const struct dropstat_idt *tree,
                                                 int32_t parent,
                                                 uint32_t bytecode_index,
                                                 int32_t *index);

/**
 * Builds the table behind `dropstat_idt_get_subtree` now, in place of at its first use. The table
 * takes one pass over the tree, and is kept until a node is added.
 */
enum dropstat_idt_status dropstat_idt_flatten(const struct dropstat_idt *tree);

/**
 * Gives the number of nodes below a node, and their cost plus its own. Either output may be NULL.
 */
enum dropstat_idt_status dropstat_idt_get_subtree(const struct dropstat_idt *tree,
                                                  int32_t index,
                                                  uint32_t *descendants,
                                                  uint64_t *recursive_cost);

/**
 * Gives the node at `position` in OMR's priority order, where 0 is the root. Of the nodes whose
 * parent has come, the next has the lowest benefit, then the lowest cost, then the lowest index.
 * The order is worked out only as far as it is asked for, and kept until the tree changes.
 */
enum dropstat_idt_status dropstat_idt_queue_get(struct dropstat_idt *tree,
                                                uint32_t position,
                                                int32_t *index);

/**
 * Passes each `#IDT` line to `writer`, along with `context`, which may be NULL.
 */
enum dropstat_idt_status dropstat_idt_write_log(const struct dropstat_idt *tree,
                                                uint32_t style,
                                                dropstat_idt_writer writer,
                                                void *context);

/**
 * Chooses the set with the most benefit that fits the root's budget and holds the parent of each
 * of its nodes. It always holds the root. Free it with `dropstat_idt_proposal_free`.
 *
 * Fails at once with `DROPSTAT_IDT_TOO_LARGE` past `DROPSTAT_IDT_MAX_PACKING_CELLS` or
 * `DROPSTAT_IDT_MAX_PACKING_BUDGET`, and with `DROPSTAT_IDT_OUT_OF_MEMORY`.
 */
enum dropstat_idt_status dropstat_idt_pack(const struct dropstat_idt *tree,
                                           struct dropstat_idt_proposal **proposal);

/**
 * Makes a proposal of any nodes, to log or weigh a choice made elsewhere. It need not fit the
 * budget or hold each node's parent. `indices` may be NULL if `count` is 0. Free the result with
 * `dropstat_idt_proposal_free`.
 */
enum dropstat_idt_status dropstat_idt_proposal_new(const struct dropstat_idt *tree,
                                                   const int32_t *indices,
                                                   size_t count,
                                                   struct dropstat_idt_proposal **proposal);

/**
 * Frees a proposal. NULL is ignored.
 */
void dropstat_idt_proposal_free(struct dropstat_idt_proposal *proposal);

/**
 * The number of nodes in the set, the root included; 0 for NULL.
 */
size_t dropstat_idt_proposal_count(const struct dropstat_idt_proposal *proposal);

/**
 * The nodes in ascending order, which puts callers before their callees. The proposal owns the
 * array. NULL if there are none.
 */
const int32_t *dropstat_idt_proposal_indices(const struct dropstat_idt_proposal *proposal);

/**
 * Whether the node is in the set; false for NULL.
 */
bool dropstat_idt_proposal_contains(const struct dropstat_idt_proposal *proposal, int32_t index);

/**
 * The sum of the nodes' costs; 0 for NULL.
 */
uint64_t dropstat_idt_proposal_cost(const struct dropstat_idt_proposal *proposal);

/**
 * The sum of the nodes' benefits when the proposal was made, the root's included; 0 for NULL.
 */
double dropstat_idt_proposal_benefit(const struct dropstat_idt_proposal *proposal);

/**
 * Passes each `#Proposal` line to `writer`, along with `context`, which may be NULL. `tree` is
 * the one that the proposal was made from.
 */
enum dropstat_idt_status dropstat_idt_proposal_write_log(const struct dropstat_idt_proposal *proposal,
                                                         const struct dropstat_idt *tree,
                                                         uint32_t style,
                                                         dropstat_idt_writer writer,
                                                         void *context);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DROPSTAT_INLINING_H */

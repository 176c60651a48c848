/* The peers, and the host that they and dropstat ask about blocks. */
#include <dropstat/firm.h>

struct ir_node {
    ir_graph *graph;
    long number;
};

long get_irn_node_nr(const ir_node *node);
ir_graph *get_irn_irg(const ir_node *node);

__typeof__(stat_be_block_regpressure) generic_regpressure, inlined_regpressure;
__typeof__(stat_be_block_sched_ready) generic_sched_ready, inlined_sched_ready;
__typeof__(stat_be_block_stat_perm) generic_stat_perm, inlined_stat_perm;
__typeof__(stat_be_block_stat_permcycle) generic_stat_permcycle, inlined_stat_permcycle;

/* Stands in for libfirm.so, with statistics on. */
#include "baseline.h"

int stat_is_active(void) { return 1; }
long get_irn_node_nr(const ir_node *node) { return node->number; }
ir_graph *get_irn_irg(const ir_node *node) { return node->graph; }
const void *get_irg_entity(const ir_graph *graph) { return graph; }
const char *get_entity_ld_name(const void *entity) { return entity ? "a_function" : 0; }

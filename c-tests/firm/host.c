/* Stands in for libFirm's statistics module. It keeps no backend data, so whatever a test finds
 * in a snapshot is dropstat's. */
#include "ir.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int active;

void firm_init_stat(unsigned options) { active = options & 1; }

int stat_is_active(void) { return active; }

void stat_be_block_regpressure(ir_graph *irg, ir_node *block, int pressure, const char *name) {}
void stat_be_block_sched_ready(ir_graph *irg, ir_node *block, int ready) {}
void stat_be_block_stat_perm(const char *name, int registers, ir_node *perm, ir_node *block,
                             int size, int real_size) {}
void stat_be_block_stat_permcycle(const char *name, ir_node *perm, ir_node *block, int is_chain,
                                  int size, int operations) {}

void stat_dump_snapshot(const char *name, const char *phase) {
    if (!stat_is_active()) return;
    const char *slash = strrchr(name, '/'), *file = slash ? slash + 1 : name;
    char path[4096];
    snprintf(path, sizeof path, "%.*sfirmstat-%s-%s.txt", (int)(file - name), name, phase, file);
    FILE *out = fopen(path, "w");
    if (!out) return;
    const ir_entity *entity;
    for (size_t place = 0; (entity = declared_graph(place)); place++) {
        /* libFirm has both headings. */
        if (place % 2) fprintf(out, "\nIrg %p", (void *)entity->graph);
        else fprintf(out, "\nEntity %s, Irg %p", entity->name, (void *)entity->graph);
        fputs(" walked 1 over blocks 0:\n calls : 0\n" HOST_BLOCK_TABLE HOST_GRAPH_END, out);
    }
    fputs("\nGlobals counts:\n", out);
    fclose(out);
}

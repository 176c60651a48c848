/* The four accessors that libFirm exports. */
#include "ir.h"

#include <stdio.h>
#include <stdlib.h>

static ir_entity *entities;
static size_t entity_count;

long get_irn_node_nr(const ir_node *node) { return node->number; }

ir_graph *get_irn_irg(const ir_node *node) { return node->graph; }

ir_entity *get_irg_entity(const ir_graph *graph) {
    if (!graph) abort();
    for (size_t place = entity_count; place-- > 0;)
        if (entities[place].graph == graph) return &entities[place];
    return NULL;
}

const char *get_entity_ld_name(const ir_entity *entity) { return entity->name; }

ir_graph *declare_graph(unsigned long address, const char *name) {
    ir_graph *graph = graph_at(address);
    ir_entity *entity = get_irg_entity(graph);
    if (!entity) {
        entities = realloc(entities, ++entity_count * sizeof *entities);
        entity = &entities[entity_count - 1];
    }
    entity->graph = graph;
    snprintf(entity->name, sizeof entity->name, "%s", name);
    return graph;
}

const ir_entity *declared_graph(size_t place) {
    return place < entity_count ? &entities[place] : NULL;
}

/* The peers: the four calls in plain C, as chained hash tables nested graph, block, class,
 * permutation and length. The tables start small and grow, so both peers are leaner than libFirm.
 *
 * With GENERIC, one search function serves every table and compares through a function pointer, as
 * in libFirm and most C hash tables. Without it, each search is inlined and compares directly. */
#include "baseline.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct entry {
    struct entry *next;
    uintptr_t key;
    unsigned hash;
} entry;

typedef struct {
    entry **buckets;
    unsigned size, count;
} table;

typedef struct { entry link; unsigned count; } count_entry;
typedef struct { entry link; int pressure, is_set; } pressure_entry;
typedef struct { entry link; int size, real_size, operations[2]; table lengths[2]; } perm_entry;
typedef struct { entry link; int registers; table perms; } class_entry;
typedef struct { entry link; table pressures, ready, classes; } block_entry;
typedef struct { entry link; table blocks; } graph_entry;

#ifdef GENERIC
#define PEER(name) generic_##name
#define SEARCH __attribute__((noipa))
#else
#define PEER(name) inlined_##name
#define SEARCH inline __attribute__((always_inline))
#endif

/* A flag of the peer's own, where dropstat has to ask the host. */
int PEER(is_on) = 1;
static table graphs;

static void link_entry(table *table, entry *added) {
    entry **bucket = &table->buckets[added->hash & (table->size - 1)];
    added->next = *bucket;
    *bucket = added;
}

static __attribute__((noinline)) void *insert(table *into, uintptr_t key, unsigned hash,
                                              size_t bytes) {
    if (into->count++ == into->size) {
        table old = *into;
        into->size = old.size ? 2 * old.size : 8;
        into->buckets = calloc(into->size, sizeof *into->buckets);
        for (unsigned bucket = 0; bucket < old.size; bucket++)
            for (entry *moved = old.buckets[bucket], *next; moved; moved = next) {
                next = moved->next;
                link_entry(into, moved);
            }
        free(old.buckets);
    }
    entry *added = calloc(1, bytes);
    added->key = key;
    added->hash = hash;
    link_entry(into, added);
    return added;
}

static int has_key(const entry *held, uintptr_t key) { return held->key == key; }

static SEARCH void *get(table *from, uintptr_t key, unsigned hash, size_t bytes,
                        int (*matches)(const entry *, uintptr_t)) {
    if (from->size)
        for (entry *held = from->buckets[hash & (from->size - 1)]; held; held = held->next)
            if (matches(held, key)) return held;
    return insert(from, key, hash, bytes);
}

static inline void *by_number(table *from, long number, size_t bytes) {
    return get(from, number, number, bytes, has_key);
}

static inline void *by_address(table *from, const void *address, size_t bytes) {
    uintptr_t key = (uintptr_t)address;
    return get(from, key, key * 0x9e3779b97f4a7c15 >> 32, bytes, has_key);
}

static inline block_entry *block_of(ir_graph *irg, ir_node *block) {
    graph_entry *graph = by_address(&graphs, irg, sizeof *graph);
    return by_number(&graph->blocks, get_irn_node_nr(block), sizeof(block_entry));
}

static inline class_entry *class_of(const char *name, ir_node *block) {
    return by_address(&block_of(get_irn_irg(block), block)->classes, name, sizeof(class_entry));
}

void PEER(regpressure)(ir_graph *irg, ir_node *block, int pressure, const char *name) {
    if (!PEER(is_on)) return;
    pressure_entry *held = by_address(&block_of(irg, block)->pressures, name, sizeof *held);
    if (!held->is_set) held->pressure = pressure, held->is_set = 1;
}

void PEER(sched_ready)(ir_graph *irg, ir_node *block, int ready) {
    if (!PEER(is_on)) return;
    count_entry *held = by_number(&block_of(irg, block)->ready, ready, sizeof *held);
    held->count++;
}

void PEER(stat_perm)(const char *name, int registers, ir_node *perm, ir_node *block, int size,
                     int real_size) {
    if (!PEER(is_on)) return;
    class_entry *class = class_of(name, block);
    perm_entry *held = by_address(&class->perms, perm, sizeof *held);
    class->registers = registers;
    held->size = size;
    held->real_size = real_size;
}

void PEER(stat_permcycle)(const char *name, ir_node *perm, ir_node *block, int is_chain, int size,
                          int operations) {
    if (!PEER(is_on)) return;
    perm_entry *held = by_address(&class_of(name, block)->perms, perm, sizeof *held);
    count_entry *length = by_number(&held->lengths[is_chain != 0], size, sizeof *length);
    held->operations[is_chain != 0] += operations;
    length->count++;
}

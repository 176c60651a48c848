/* Times the four backend calls. Each measurement has a process of its own, so that it starts empty
 * and pays for all of its memory. */
#include "../timing.h"
#include "baseline.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS_PER_GRAPH = 50, LATER_CALLS = 1000000, ROUNDS = 7 };

static ir_node *blocks;
static long block_count;

/* Graphs and permutations are only keys. They are spaced as an allocator would space them. */
static void make_blocks(long count) {
    blocks = malloc(count * sizeof *blocks);
    block_count = count;
    for (long i = 0; i < count; i++)
        blocks[i] = (ir_node){(ir_graph *)(0x55550000 + i / BLOCKS_PER_GRAPH * 1648), 40 + i * 7};
}

#define PERM_OF(block) ((ir_node *)((uintptr_t)(block)->number * 32))

/* Sweeps over the blocks with one call each. Keys differ from sweep to sweep. */
#define WORKLOAD(name, call)                                      \
    static void name(long calls) {                                \
        for (int sweep = 0; calls > 0; calls -= block_count, sweep++) { \
            int key = 2 + sweep % 4;                              \
            for (ir_node *b = blocks, *end = b + block_count; b < end; b++) call; \
        }                                                         \
    }

#define WORKLOADS(side, prefix)                                                    \
    WORKLOAD(side##_readies, prefix##sched_ready(b->graph, b, key))                  \
    WORKLOAD(side##_pressures, prefix##regpressure(b->graph, b, key, "gp"))         \
    WORKLOAD(side##_perms, prefix##stat_perm("gp", 8, PERM_OF(b), b, key, key))     \
    WORKLOAD(side##_cycles, prefix##stat_permcycle("gp", PERM_OF(b), b, sweep & 1, key, 1))

WORKLOADS(our, stat_be_block_)
WORKLOADS(generic, generic_)
WORKLOADS(inlined, inlined_)

static const struct {
    const char *name;
    workload ours, generic, inlined;
} kinds[] = {
    {"sched_ready", our_readies, generic_readies, inlined_readies},
    {"regpressure", our_pressures, generic_pressures, inlined_pressures},
    {"stat_perm", our_perms, generic_perms, inlined_perms},
    {"stat_permcycle", our_cycles, generic_cycles, inlined_cycles},
};

typedef struct {
    double first_touch, bytes, snapshot;
    comparison generic, inlined, shuffled;
} figures;

static double peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024.0;
}

static void first_touches(int kind, figures *best) {
    /* One-off costs are not a block's: finding the host, and paging in our code. */
    ir_node other = {(ir_graph *)8, 1}, *measured = blocks;
    long count = block_count;
    blocks = &other, block_count = 1;
    kinds[kind].ours(1);
    blocks = measured, block_count = count;

    double before = peak_bytes();
    best->first_touch = fmin(best->first_touch, time_once(kinds[kind].ours, count));
    best->bytes = (peak_bytes() - before) / count;
}

static void shuffle_blocks(void) {
    for (long i = block_count - 1; i > 0; i--) {
        ir_node *other = &blocks[random() % (i + 1)], moved = *other;
        *other = blocks[i], blocks[i] = moved;
    }
}

static void later_calls(int kind, figures *best) {
    kinds[kind].ours(4 * block_count);
    kinds[kind].generic(4 * block_count);
    kinds[kind].inlined(4 * block_count);
    best->generic = compare(kinds[kind].ours, kinds[kind].generic, LATER_CALLS, ROUNDS);
    best->inlined = compare(kinds[kind].ours, kinds[kind].inlined, LATER_CALLS, ROUNDS);
    shuffle_blocks();
    best->shuffled = compare(kinds[kind].ours, kinds[kind].inlined, LATER_CALLS, ROUNDS);
}

static void snapshot(int kind, figures *best) {
    kinds[kind].ours(block_count);
    double start = cpu_nanoseconds();
    stat_dump_snapshot("bench", "final");
    best->snapshot = (cpu_nanoseconds() - start) / block_count;
}

static void in_child(void (*measure)(int, figures *), int kind, long count, figures *best) {
    fflush(stdout);
    if (fork() == 0) {
        make_blocks(count);
        measure(kind, best);
        exit(0);
    }
    int status;
    if (wait(&status) < 0 || status != 0) abort();
}

int main(void) {
    figures *best =
        mmap(NULL, sizeof *best, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long count = 1; count <= 1000000; count *= 100) {
        printf("\n%ld blocks\n", count);
        for (int kind = 0; kind < 4; kind++) {
            char what[64];
            best->first_touch = INFINITY;
            in_child(later_calls, kind, count, best);
            snprintf(what, sizeof what, "%s, later (generic C tables)", kinds[kind].name);
            print_speedup(what, best->generic);
            snprintf(what, sizeof what, "%s, later (inlined C tables)", kinds[kind].name);
            print_speedup(what, best->inlined);
            snprintf(what, sizeof what, "%s, in a new order (inlined)", kinds[kind].name);
            print_speedup(what, best->shuffled);
            if (count < 10000) continue; /* too few to time or weigh */

            for (int round = 0; round < 5; round++) in_child(first_touches, kind, count, best);
            snprintf(what, sizeof what, "%s, first touch (peer: later)", kinds[kind].name);
            print_cost(what, (comparison){best->first_touch, best->generic.ours});
            printf("%-46s %12.0f bytes at peak\n", "", best->bytes);
        }
        if (count < 10000) continue;
        in_child(snapshot, 0, count, best);
        printf("%-46s %12.2f ns\n", "snapshot, per block", best->snapshot);
    }
    return 0;
}

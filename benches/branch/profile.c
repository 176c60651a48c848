#include <assert.h>
#include <dropstat/branch.h>
#include <stdlib.h>
#include <string.h>

#include "../timing.h"

enum { STEPS = 4096, NODES = 256, OPERATIONS = 256 * STEPS, ROUNDS = 200 };

/* A trace of the nodes that an interpreter visits, and of their conditions. */
static uint8_t nodes[STEPS];
static bool conditions[STEPS];

static dropstat_branch profiles[NODES];
static uint32_t counters[NODES][2];

/* The barrier stands for the rest of an interpreter: without it a compiler could merge counts. */
#define WORKLOAD(name, count)                                                                      \
    static void name(long operations) {                                                            \
        for (; operations > 0; operations -= STEPS)                                                \
            for (long step = 0; step < STEPS; step++) {                                            \
                count;                                                                             \
                __asm__ volatile("" ::: "memory");                                                 \
            }                                                                                      \
    }

WORKLOAD(one_profile, dropstat_branch_profile(&profiles[0], conditions[step]))
WORKLOAD(one_counter, counters[0][conditions[step]]++)
WORKLOAD(many_profiles, dropstat_branch_profile(&profiles[nodes[step]], conditions[step]))
WORKLOAD(many_counters, counters[nodes[step]][conditions[step]]++)

static void draw_trace(int percent_true) {
    for (int step = 0; step < STEPS; step++) {
        nodes[step] = rand() % NODES;
        conditions[step] = rand() % 100 < percent_true;
    }
}

static void measure(const char *what, workload ours, workload peer) {
    memset(profiles, 0, sizeof profiles);
    memset(counters, 0, sizeof counters);
    comparison times = compare(ours, peer, OPERATIONS, ROUNDS);
    assert(memcmp(profiles, counters, sizeof counters) == 0);
    print_cost(what, times);
}

int main(void) {
    draw_trace(99);
    measure("branch: one profile, 99% true", one_profile, one_counter);
    draw_trace(50);
    measure("branch: one profile, random outcomes", one_profile, one_counter);
    measure("branch: 256 profiles, random outcomes", many_profiles, many_counters);
}

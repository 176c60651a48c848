/* How the C benchmarks measure and print: CPU time, best of several rounds, as a ratio to a peer. */
#ifndef DROPSTAT_BENCH_TIMING_H
#define DROPSTAT_BENCH_TIMING_H

#include <math.h>
#include <stdio.h>
#include <time.h>

/* Does `operations` of the work being measured. */
typedef void (*workload)(long operations);

/* Nanoseconds per operation. */
typedef struct {
    double ours, peer;
} comparison;

static inline double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static inline double time_once(workload work, long operations) {
    double start = cpu_nanoseconds();
    work(operations);
    return (cpu_nanoseconds() - start) / operations;
}

/* The two take turns, so that a slow spell of the machine falls on both. */
static inline comparison compare(workload ours, workload peer, long operations, int rounds) {
    comparison best = {INFINITY, INFINITY};
    while (rounds-- > 0) {
        double our_time = time_once(ours, operations), peer_time = time_once(peer, operations);
        if (our_time < best.ours) best.ours = our_time;
        if (peer_time < best.peer) best.peer = peer_time;
    }
    return best;
}

static inline void print_speedup(const char *what, comparison times) {
    printf("%-46s %12.2f ns, peer %12.2f ns: %6.2fx as fast\n", what, times.ours, times.peer,
           times.peer / times.ours);
}

static inline void print_cost(const char *what, comparison times) {
    printf("%-46s %12.2f ns, peer %12.2f ns: %6.2fx the cost\n", what, times.ours, times.peer,
           times.ours / times.peer);
}

#endif

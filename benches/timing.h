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

/* For a target such as "at least 5x faster than the peer". */
static inline void print_speedup(const char *what, comparison times, double at_least) {
    double ratio = times.peer / times.ours;
    printf("%-46s %12.2f ns, peer %12.2f ns: %6.2fx as fast  (target %g or more: %s)\n", what,
           times.ours, times.peer, ratio, at_least, ratio >= at_least ? "met" : "MISSED");
}

/* For a target such as "within 1.3x of the peer". */
static inline void print_cost(const char *what, comparison times, double at_most) {
    double ratio = times.ours / times.peer;
    printf("%-46s %12.2f ns, peer %12.2f ns: %6.2fx the cost (target %g or less: %s)\n", what,
           times.ours, times.peer, ratio, at_most, ratio <= at_most ? "met" : "MISSED");
}

#endif

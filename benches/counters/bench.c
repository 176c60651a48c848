#define _GNU_SOURCE
#include <dropstat.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../timing.h"

void peer_add(long *counter, long increment);

enum { HANDLES = 64, OPERATIONS = 2000000, ROUNDS = 100 };
static dropstat_counter *handles[HANDLES];
static long plain[HANDLES];

/* Each loop gets a cache line of its own, so that placement favours neither side. */
#define WORKLOAD(name, step)                                                   \
    __attribute__((aligned(64), noinline)) static void name(long operations) { \
        for (long i = 0; i < operations; i++) step;                            \
    }

WORKLOAD(one_handle, dropstat_counter_add(handles[0], 1))
WORKLOAD(one_plain, peer_add(&plain[0], 1))
WORKLOAD(many_handles, dropstat_counter_add(handles[i & (HANDLES - 1)], 1))
WORKLOAD(many_plain, peer_add(&plain[i & (HANDLES - 1)], 1))
WORKLOAD(by_name, statistics_counter_event(NULL, "Eliminated", 1))
WORKLOAD(change_pass, (dropstat_set_pass(i & 1 ? "fold" : "sink"), dropstat_counter_add(handles[0], 1)))

static double wall_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

typedef struct {
    workload work;
    long operations;
    int cpu;
    pthread_barrier_t *ready;
    double start, end;
    pthread_t thread;
} job;

static void *run(void *argument) {
    job *self = argument;
    cpu_set_t cpu;
    CPU_ZERO(&cpu);
    CPU_SET(self->cpu, &cpu);
    sched_setaffinity(0, sizeof cpu, &cpu);
    self->work(1); /* Setting up a thread or a child is no part of its throughput. */
    pthread_barrier_wait(self->ready);
    self->start = wall_nanoseconds();
    self->work(self->operations);
    self->end = wall_nanoseconds();
    return NULL;
}

/* Wall time per operation, from the first job's start to the last one's end. */
static double time_jobs(workload work, long operations, int count, const int *cpus, bool forks) {
    struct {
        job jobs[2];
        pthread_barrier_t ready;
    } *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t across_processes;
    double start = INFINITY, end = 0;
    pthread_barrierattr_init(&across_processes);
    pthread_barrierattr_setpshared(&across_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->ready, &across_processes, count);
    for (int i = 0; i < count; i++) {
        job *next = &shared->jobs[i];
        *next = (job){.work = work, .operations = operations, .cpu = cpus[i], .ready = &shared->ready};
        if (!forks) pthread_create(&next->thread, NULL, run, next);
        else if (fork() == 0) run(next), _exit(0);
    }
    for (int i = 0; i < count; i++) forks ? wait(NULL) : pthread_join(shared->jobs[i].thread, NULL);
    for (int i = 0; i < count; i++) {
        start = fmin(start, shared->jobs[i].start);
        end = fmax(end, shared->jobs[i].end);
    }
    munmap(shared, sizeof *shared);
    return (end - start) / (count * operations);
}

/* Two virtual CPUs may share a core, so processes, which share nothing, show the most to expect. */
static void print_scaling(const char *what, workload work, long operations) {
    comparison best = {INFINITY, INFINITY};
    double processes = INFINITY;
    cpu_set_t allowed;
    int cpus[2] = {-1, -1};
    sched_getaffinity(0, sizeof allowed, &allowed);
    /* The first two, because Linux numbers a core's second hardware thread after all the cores. */
    for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed)) cpus[found++] = cpu;
    if (cpus[1] < 0) {
        printf("%s: not measured, needs two CPUs\n", what);
        return;
    }
    for (int round = 0; round < 2 * ROUNDS; round++) {
        best.ours = fmin(best.ours, time_jobs(work, operations, 2, cpus, false));
        best.peer = fmin(best.peer, time_jobs(work, operations, 1, cpus, false));
        processes = fmin(processes, time_jobs(work, operations, 2, cpus, true));
    }
    print_speedup(what, best);
    printf("  two processes, meanwhile: %.2fx\n", best.peer / processes);
}

int main(void) {
    comparison others;
    for (int i = 0; i < HANDLES; i++) {
        char id[16];
        snprintf(id, sizeof id, "Counter %d", i);
        handles[i] = dropstat_counter_register(id);
    }
    print_cost("one handle, against a plain increment", compare(one_handle, one_plain, OPERATIONS, ROUNDS));
    print_cost("64 handles in turn, against plain increments", compare(many_handles, many_plain, OPERATIONS, ROUNDS));
    if (dropstat_read_counter(NULL, "Counter 0") != plain[0]) return 1;

    print_scaling("one handle, two threads against one", one_handle, 2 * OPERATIONS);
    print_scaling("events by name, two threads against one", by_name, OPERATIONS / 10);

    others = compare(by_name, change_pass, OPERATIONS / 100, ROUNDS);
    printf("%-46s %12.2f ns\n", "an event by name", others.ours);
    printf("%-46s %12.2f ns\n", "a change of pass, with one count", others.peer);
    return 0;
}

// A GCC plugin that times the compiler's statistics functions, whoever provides them, from inside a
// real pass on a real function. It prints one line a workload: its name and nanoseconds per call.
#include "../../c-tests/gcc/plugin.h"
#include "../timing.h"

// Ids of the lengths that GCC's own have.
#define TEN(prefix) \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", prefix "7", prefix "8", prefix "9"
static const char *const ids[40] = {TEN("Eliminated "), TEN("Copies propagated "), TEN("RPO blocks "),
                                    TEN("Statements deleted ")};

static void counters(long calls) {
    for (long i = 0; i < calls; i++) statistics_counter_event(cfun, ids[i % 32], 1);
}

static void histograms(long calls) {
    for (long i = 0; i < calls; i++) statistics_histogram_event(cfun, "RPO block visited times", i % 16);
}

static void idle_passes(long calls) {
    for (long i = 0; i < calls; i++) statistics_fini_pass();
}

static void short_passes(long calls) {
    for (long i = 0; i < calls; i++) {
        for (int event = 0; event < 4; event++) statistics_counter_event(cfun, ids[(4 * i + event) % 32], 1);
        statistics_fini_pass();
    }
}

static void reused_buffer(long calls) {
    static char id[] = "Statements deleted ?";
    for (long i = 0; i < calls; i++) {
        id[sizeof id - 2] = '0' + i % 8;
        statistics_counter_event(cfun, id, 1);
    }
}

static void measure(const char *name, workload work, long calls) {
    double best = INFINITY;
    for (int round = 0; round < 7; round++) best = fmin(best, time_once(work, calls));
    printf("%s %f\n", name, best);
}

static void before_fre() {
    static bool done;
    if (done) return;
    done = true;
    for (const char *id : ids) statistics_counter_event(cfun, id, 1);
    measure("idle", idle_passes, 200000);
    measure("short", short_passes, 50000);
    measure("counter", counters, 500000);
    measure("buffer", reused_buffer, 200000);
    measure("histogram", histograms, 500000);
}

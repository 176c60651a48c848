/* Spans against LLVM's time profiler: a function with four passes inside, over 256 functions. */
#include <dropstat.h>
#include <llvm/Support/TimeProfiler.h>

#include <string>
#include <vector>

#include "../timing.h"

enum { FUNCTIONS = 256, SPANS_EACH = 5, OPERATIONS = 20000, ROUNDS = 50 };
static const char *const passes[] = {"fold constants", "inline", "allocate registers", "emit"};
static std::vector<std::string> functions;

#define WORKLOAD(name, outer, inner)                                 \
    static void name(long spans) {                                   \
        for (long i = 0; i < spans / SPANS_EACH; i++) {              \
            const std::string &function = functions[i % FUNCTIONS];  \
            outer;                                                   \
            for (const char *pass : passes) {                        \
                inner;                                               \
                __asm__ volatile("" ::: "memory");                   \
            }                                                        \
        }                                                            \
    }

WORKLOAD(ours, DROPSTAT_SCOPE(DROPSTAT_FUNCTION, function), DROPSTAT_SCOPE(DROPSTAT_PASS, pass))
WORKLOAD(llvms, llvm::TimeTraceScope scope("Function", function), llvm::TimeTraceScope scope("Pass", pass))

static void by_plain_calls(long spans) {
    while (spans-- > 0) dropstat_span_end(dropstat_span_begin(DROPSTAT_PASS, "inline"));
}

/* LLVM keeps every event, so each round starts afresh. Neither side's writing is timed. */
static comparison against_llvm(unsigned least_microseconds) {
    comparison best = {INFINITY, INFINITY};
    for (int round = 0; round < ROUNDS; round++) {
        llvm::timeTraceProfilerInitialize(least_microseconds, "bench");
        comparison times = compare(ours, llvms, OPERATIONS, 1);
        llvm::timeTraceProfilerCleanup();
        best = {fmin(best.ours, times.ours), fmin(best.peer, times.peer)};
    }
    return best;
}

int main() {
    for (int i = 0; i < FUNCTIONS; i++) functions.push_back("parse_declaration_" + std::to_string(i));
    if (dropstat_is_on()) {
        dropstat::Unit unit("bench");
        print_speedup("a span, against one that LLVM keeps", against_llvm(0));
        comparison dropped = against_llvm(500);
        printf("%-46s %12.2f ns\n", "  one that LLVM drops as too short", dropped.peer);
        unit.finish();
    } else {
        comparison idle = compare(ours, llvms, OPERATIONS, ROUNDS);
        printf("%-46s %12.2f ns, peer %12.2f ns\n", "an idle span, inline", idle.ours, idle.peer);
        printf("%-46s %12.2f ns\n", "  by two plain calls", compare(by_plain_calls, ours, OPERATIONS, ROUNDS).ours);
    }
}

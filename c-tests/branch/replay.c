/* Replays one row of a Truffle case, `replay KIND OP...`, and prints the row's other columns.
 *
 * A second profile takes the header's inline path wherever the first takes the library's
 * interpreted one, and the two must never differ. */
#include <assert.h>
#include <dropstat/branch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library takes this many calls at each end of a very long run, the inline path the rest. */
enum { LONG_RUN = 1 << 20 };

static dropstat_branch own, twin, *profile = &own;
static long transfers, deopts;
static double last_hint = -1;

static void call(bool value, bool compiled) {
    double hint;
    dropstat_branch_advice advice = dropstat_branch_observe(profile, value, compiled, &hint);
    if (advice == DROPSTAT_BRANCH_HINT) {
        last_hint = hint;
        assert(hint == dropstat_branch_probability(profile));
    } else if (advice == DROPSTAT_BRANCH_DEOPTIMIZE) {
        transfers++;
        deopts += compiled;
    }
    if (!compiled || advice == DROPSTAT_BRANCH_DEOPTIMIZE)
        assert(dropstat_branch_profile(&twin, value) == value);
    assert(memcmp(profile, &twin, sizeof twin) == 0);
}

static void calls(bool value, bool compiled, long times) {
    if (!compiled && times > 2 * LONG_RUN) {
        calls(value, compiled, LONG_RUN);
        for (long i = 2 * LONG_RUN; i < times; i++) dropstat_branch_profile(profile, value);
        twin = *profile;
        times = LONG_RUN;
    }
    while (times-- > 0) call(value, compiled);
}

static void run(char *op) {
    char *star = strchr(op, '*');
    long times = star ? atol(star + 1) : 1;
    if (star) *star = '\0';
    bool compiled = op[0] == 'c';
    unsigned trues, falses;
    if (!strcmp(op + compiled, "T") || !strcmp(op + compiled, "F")) {
        calls(op[compiled] == 'T', compiled, times);
        return;
    }
    if (!strcmp(op, "disable")) {
        while (times-- > 0) dropstat_branch_disable(profile);
    } else if (!strcmp(op, "reset")) {
        while (times-- > 0) dropstat_branch_reset(profile);
    } else if (sscanf(op, "set:%u:%u", &trues, &falses) == 2) {
        /* An uncached profile has no counters to write. */
        if (!dropstat_branch_is_uncached(profile)) own = (dropstat_branch){{falses, trues}};
    } else if (strcmp(op, "-")) {
        fprintf(stderr, "unknown op %s\n", op);
        exit(2);
    }
    twin = *profile;
}

static const char *truth(bool value) { return value ? "true" : "false"; }

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "uncached")) {
        profile = dropstat_branch_uncached();
    } else if (!strcmp(argv[1], "off")) {
        dropstat_branch_init(profile, false);
    } else if (strcmp(argv[1], "active")) {
        fprintf(stderr, "unknown kind %s\n", argv[1]);
        return 2;
    }
    twin = *profile;
    for (int i = 2; i < argc; i++) run(argv[i]);

    char text[128];
    assert(dropstat_branch_format(profile, text, sizeof text) < sizeof text);
    printf("true_count %u\n", dropstat_branch_true_count(profile));
    printf("false_count %u\n", dropstat_branch_false_count(profile));
    printf("was_true %s\n", truth(dropstat_branch_was_true(profile)));
    printf("was_false %s\n", truth(dropstat_branch_was_false(profile)));
    printf("is_generic %s\n", truth(dropstat_branch_is_generic(profile)));
    printf("is_uninitialized %s\n", truth(dropstat_branch_is_uninitialized(profile)));
    printf("transfers %ld\ndeopts %ld\n", transfers, deopts);
    printf(last_hint < 0 ? "last_injected -\n" : "last_injected %.17g\n", last_hint);
    printf("to_string %s\n", text);
}

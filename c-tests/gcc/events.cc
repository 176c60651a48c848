// A GCC plugin that counts what GCC's own passes never do, the same way on every run.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin.h"

static unsigned draw(unsigned below) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state >> 33) % below;
}

static void before_fre() {
    static const char *const literals[] = {"plugin alpha", "plugin größe", "plugin %s%n", ""};
    static char reused[32];
    static unsigned runs;
    if (getenv("MISUSE")) {
        statistics_counter_event(cfun, "plugin both", 1);
        statistics_histogram_event(cfun, "plugin both", 0);
    }
    // Short bursts stop just as a table is due to grow. Long ones overflow our cache.
    unsigned events = ++runs % 16 ? draw(12) : 4000;
    while (events--) {
        function *fn = draw(8) ? cfun : 0;
        switch (draw(6)) {
        case 0:
            snprintf(reused, sizeof reused, "plugin reused %u", draw(5 + runs));
            statistics_counter_event(fn, reused, 1 + draw(3));
            break;
        case 1: statistics_counter_event(fn, literals[draw(4)], (int)draw(5) - 2); break;
        case 2: statistics_counter_event(fn, "plugin huge", INT_MAX); break;
        case 3: statistics_histogram_event(fn, "plugin ends", draw(2) ? INT_MIN : INT_MAX); break;
        default: statistics_histogram_event(fn, "plugin wide", (int)draw(runs * runs) - 9);
        }
        if (draw(200) == 0) statistics_fini_pass();
    }
}

// Stands for statistics.o in libbackend.a, and says when it has been linked.
#include <cstdio>

#include "relinked_host.h"

void statistics_early_init() { puts("stock"); }
void statistics_init() {}
void statistics_fini() {}
void statistics_fini_pass() {}
void statistics_counter_event(function *, const char *, int) {}
void statistics_histogram_event(function *, const char *, int) {}

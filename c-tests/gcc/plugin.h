// The little that our plugins need of GCC, declared here so that they load into any release
// without its development headers.
#ifndef DROPSTAT_GCC_PLUGIN_H
#define DROPSTAT_GCC_PLUGIN_H

#include <string.h>

struct function;
struct opt_pass {
    void *vtable, *type;
    const char *name;
};
enum insert_option { NO_INSERT };

extern function *cfun;
extern opt_pass *current_pass;
void statistics_counter_event(function *, const char *id, int increment);
void statistics_histogram_event(function *, const char *id, int value);
void statistics_fini_pass();

// Called just before each run of the pass "fre".
static void before_fre();

static void before_pass(void *, void *) {
    if (strcmp(current_pass->name, "fre") == 0) before_fre();
}

extern "C" {
int plugin_is_GPL_compatible;
int get_named_event_id(const char *name, insert_option);
void register_callback(const char *plugin, int event, void (*)(void *, void *), void *data);

int plugin_init(const char *const *name, void *) {
    register_callback(*name, get_named_event_id("PLUGIN_PASS_EXECUTION", NO_INSERT), before_pass, 0);
    return 0;
}
}

#endif

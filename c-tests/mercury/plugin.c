/* A Mercury program inside a library, for loader.c. */
#include "runtime.h"

static MR_ComplexityProc table[] = {{.MR_clp_full_proc_name = "m.f/1-0", .MR_clp_num_profiled_args = -1}};
static const MR_ComplexityArgInfo arguments[] = {{"A", MR_COMPLEXITY_INPUT_VAR_SIZE}};

void run_plugin(void) {
    MR_complexity_procs = table;
    MR_num_complexity_procs = 1;
    MR_init_complexity_proc(0, "m.f/1-0", 1, 1, arguments);
    runtime_start();
    int slot = MR_complexity_call_func(0);
    MR_complexity_fill_size_slot(table, slot, 1, 0, 7);
    MR_complexity_word_counter += 4;
    MR_complexity_leave_func(0, slot);
    runtime_terminate();
}

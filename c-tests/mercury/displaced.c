/* Takes the place of mercury_term_size.o in a shared runtime. No call may get this far. */
#include <stdio.h>
#include <stdlib.h>

int MR_complexity_word_counter, MR_complexity_cell_counter, MR_complexity_tick_counter;

#define DISPLACED(name)                               \
    void name(void) {                                 \
        fputs("the runtime's " #name " ran\n", stderr); \
        exit(99);                                     \
    }

DISPLACED(MR_term_size)
DISPLACED(MR_init_complexity_proc)
DISPLACED(MR_check_complexity_init)
DISPLACED(MR_write_complexity_procs)
DISPLACED(MR_complexity_is_active_func)
DISPLACED(MR_complexity_call_func)
DISPLACED(MR_complexity_fill_size_slot)
DISPLACED(MR_complexity_leave_func)
DISPLACED(MR_complexity_redo_func)

/* A small runtime that measures two ways to reverse a list, as Mercury's compiler would arrange it.
 * docs/mercury.md shows how to build it and read the results. */
#include <dropstat/mercury.h>
#include <stdlib.h>

/* What the library needs from a runtime: the table of procedures, and the program's name. */

enum { FAST, NAIVE, PROCEDURES };

static MR_ComplexityProc table[PROCEDURES] = {
    [FAST] = {.MR_clp_full_proc_name = "reverse.fast/2-0", .MR_clp_num_profiled_args = -1},
    [NAIVE] = {.MR_clp_full_proc_name = "reverse.naive/2-0", .MR_clp_num_profiled_args = -1},
};

MR_ComplexityProc *MR_complexity_procs = table;
int MR_num_complexity_procs = PROCEDURES;
const char *MR_progname;

/* A list of integers is 0 when empty, or else the address of a cell plus a tag of 1. */

enum { EMPTY = 0, CELL_TAG = 1, CELL_WORDS = 2 };
enum { REP_DU = 2, SECTAG_NONE = 0, SECTAG_LOCAL = 2 };

static const MR_DuPtagLayout list_tags[] = {
    {.MR_sectag_locn = SECTAG_LOCAL, .MR_du_ptag = 0},
    {.MR_sectag_locn = SECTAG_NONE, .MR_du_ptag = CELL_TAG},
};

static const MR_TypeCtorInfo_Struct list_type = {
    .MR_type_ctor_version = 18,
    .MR_type_ctor_num_ptags = 2,
    .MR_type_ctor_rep_CAST_ME = REP_DU,
    .MR_type_ctor_layout = list_tags,
    .MR_type_ctor_flags = MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE,
};

static MR_Word heap[1 << 20], *heap_top = heap;

/* Allocating counts the cell, and puts the size of the whole term in the word before it. */
static MR_Word cons(MR_Word head, MR_Word tail) {
    MR_Word *cell = heap_top + 1;
    heap_top = cell + CELL_WORDS;
    MR_complexity_word_counter += CELL_WORDS;
    MR_complexity_cell_counter += 1;
    cell[-1] = CELL_WORDS + MR_term_size(&list_type, tail);
    cell[0] = head;
    cell[1] = tail;
    return (MR_Word)cell + CELL_TAG;
}

static MR_Word head(MR_Word list) { return ((MR_Word *)(list - CELL_TAG))[0]; }

static MR_Word tail(MR_Word list) { return ((MR_Word *)(list - CELL_TAG))[1]; }

/* Only the outermost call gets a row. Recursive calls count towards it. */
static MR_Word measured(int number, MR_Word (*body)(MR_Word), MR_Word input) {
    const char *name = table[number].MR_clp_full_proc_name;
    if (MR_complexity_is_active_func(PROCEDURES, number, name, 1)) return body(input);
    int slot = MR_complexity_call_func(number);
    MR_complexity_fill_size_slot(&table[number], slot, 1, 0, (int)MR_term_size(&list_type, input));
    MR_Word output = body(input);
    MR_complexity_leave_func(number, slot);
    return output;
}

/* The program. */

static MR_Word reverse_fast(MR_Word list) {
    MR_Word reversed = EMPTY;
    for (; list != EMPTY; list = tail(list)) reversed = cons(head(list), reversed);
    return reversed;
}

static MR_Word append(MR_Word front, MR_Word back) {
    return front == EMPTY ? back : cons(head(front), append(tail(front), back));
}

static MR_Word reverse_naive(MR_Word list) {
    if (list == EMPTY) return EMPTY;
    return append(measured(NAIVE, reverse_naive, tail(list)), cons(head(list), EMPTY));
}

int main(int argc, char **argv) {
    static const MR_ComplexityArgInfo arguments[] = {
        {"Xs", MR_COMPLEXITY_INPUT_VAR_SIZE},
        {"Ys", MR_COMPLEXITY_OUTPUT},
    };
    MR_progname = argc > 0 ? argv[0] : "reverse";
    for (int number = 0; number < PROCEDURES; number++)
        MR_init_complexity_proc(number, table[number].MR_clp_full_proc_name, 1, 2, arguments);
    MR_check_complexity_init();

    for (MR_Word length = 10; length <= 200; length += 10) {
        MR_Word list = EMPTY;
        for (MR_Word item = 0; item < length; item++) list = cons(item, list);
        if (head(measured(FAST, reverse_fast, list)) != head(measured(NAIVE, reverse_naive, list)))
            return EXIT_FAILURE;
        heap_top = heap;
    }
    MR_write_complexity_procs();
    return EXIT_SUCCESS;
}

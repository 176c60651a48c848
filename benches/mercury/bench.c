#include <assert.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "baseline.h"
#include "timing.h"
#include "types.h"

enum { ROWS = 1000000, MANY_PROCEDURES = 200 };

static MR_TypeInfo type;
static MR_Word term;

/* Both sides run the same loop, so that where it lies in memory favours neither. */
static __attribute__((noipa)) void size_terms(MR_Word (*size)(MR_TypeInfo, MR_Word), long operations) {
    while (operations-- > 0) size(type, term);
}

static void our_sizes(long operations) { size_terms(MR_term_size, operations); }

static void plain_sizes(long operations) { size_terms(plain_term_size, operations); }

static void compare_sizes(const char *what, MR_TypeInfo of_type, MR_Word of_term) {
    type = of_type;
    term = of_term;
    assert(MR_term_size(type, term) == plain_term_size(type, term));
    print_speedup(what, compare(our_sizes, plain_sizes, 1000000, 40));
}

static void sizes(void) {
    MR_TypeInfo integer = constructor(INT, 0, NULL), chain = list();
    MR_TypeCtorInfo_Struct *pair = tuple();
    /* As in every release since 20.01. */
    ((MR_TypeCtorInfo_Struct *)integer)->MR_type_ctor_version = pair->MR_type_ctor_version = 15;
    compare_sizes("term size: int", integer, 7);
    compare_sizes("term size: list cell", TYPE(chain, integer), cell(12, 1));
    compare_sizes("term size: tuple", TYPE(pair, (void *)2, integer, integer), cell(2, 0));
    for (int level = 0; level < 3; level++) chain = constructor(EQUIV, 1, TYPE(chain, VARIABLE(1)));
    compare_sizes("term size: three polymorphic equivalences", TYPE(chain, integer), cell(12, 1));
}

static MR_ComplexityProc *new_table(int count) {
    MR_ComplexityProc *table = calloc(count, sizeof *table);
    for (int number = 0; number < count; number++) {
        char name[32];
        snprintf(name, sizeof name, "list.append/3-%d", number);
        table[number] = (MR_ComplexityProc){.MR_clp_full_proc_name = strdup(name), .MR_clp_num_profiled_args = -1};
    }
    return table;
}

static void start_experiment(int count) {
    static const MR_ComplexityArgInfo arguments[] = {{"Xs", 0}, {"Ys", 0}, {"Zs", 2}};
    MR_complexity_procs = new_table(MR_num_complexity_procs = count);
    plain_procs = new_table(plain_proc_count = count);
    for (int number = 0; number < count; number++) {
        MR_init_complexity_proc(number, plain_procs[number].MR_clp_full_proc_name, 2, 3, arguments);
        plain_init(number, 2);
    }
}

#define CYCLES(name, table, words, cells, is_active, call, fill, leave) \
    static void name(long operations) {                                 \
        for (int i = 0; i < operations; i++) {                          \
            if (is_active(1, 0, "list.append/3-0", 2)) abort();         \
            int slot = call(0), length = (int)(i * 2654435761u >> 22);  \
            fill(table, slot, 2, 0, 2 * length);                        \
            fill(table, slot, 2, 1, i % 100);                           \
            words += 2 * length;                                        \
            cells += length;                                            \
            leave(0, slot);                                             \
        }                                                               \
        words = cells = 0;                                              \
    }

CYCLES(our_cycles, MR_complexity_procs, MR_complexity_word_counter, MR_complexity_cell_counter,
       MR_complexity_is_active_func, MR_complexity_call_func, MR_complexity_fill_size_slot,
       MR_complexity_leave_func)
CYCLES(plain_cycles, plain_procs, plain_words, plain_cells, plain_is_active, plain_call, plain_fill, plain_leave)

static void our_write(long rows) { (void)rows, MR_write_complexity_procs(); }

static void peer_write(long rows) { (void)rows, plain_write(0, "plain"); }

static off_t length_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static void rewrite_many(void) {
    start_experiment(MANY_PROCEDURES);
    for (int call = 0; call < 10 * MANY_PROCEDURES; call++)
        MR_complexity_leave_func(call / 10, MR_complexity_call_func(call / 10));
    MR_write_complexity_procs();
    double nanoseconds = time_once(our_write, 1);
    /* No process can start and end without touching a page. */
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    printf("%-46s %12.2f ms, child processes' page faults: %ld\n", "rewrite 200 procedures",
           nanoseconds / 1e6, children.ru_minflt);
}

int main(void) {
    sizes();

    start_experiment(1);
    print_speedup("is_active, call, two fills, leave", compare(our_cycles, plain_cycles, ROWS, 9));

    start_experiment(1);
    our_cycles(ROWS);
    plain_cycles(ROWS);
    print_speedup("write a million rows, per row", compare(our_write, peer_write, ROWS, 5));
    assert(length_of("plain") == length_of("ComplexityData/list.append:3-0"));

    rewrite_many();
    return 0;
}

/* What a trace cannot say. The first argument names the scenario. */
#include "ir.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef STANDALONE
#define firm_init_stat(options) (void)0
#endif

static ir_node perm;

/* Compiles a function of one block, whose one chain takes `copies` copies. */
static void compile(unsigned long graph, const char *name, int copies) {
    ir_node block = {declare_graph(graph, name), 1};
    stat_be_block_stat_perm("gp", 2, &perm, &block, 2, 2);
    stat_be_block_stat_permcycle("gp", &perm, &block, 1, 2, copies);
}

static void one_function(void) {
    errno = EDOM;
    compile(0x100, "f", 3);
    assert(errno == EDOM);
}

static void switched_off(void) {
    assert(stat_is_active());
    firm_init_stat(0);
    assert(!stat_is_active());
    compile(0x100, "f", 3);
    stat_dump_snapshot("u.c", "off");
    firm_init_stat(1);
    stat_dump_snapshot("u.c", "on");
}

static void paused(void) {
    for (int is_on = 1, round = 0; round < 3; is_on = !is_on, round++) {
        firm_init_stat(is_on);
        if (stat_is_active() != is_on) abort();
        compile(0x100, "f", 100 << round);
    }
    stat_dump_snapshot("u.c", "final");
}

static void snapshot_twice_in_folder(void) {
    compile(0x100, "f", 3);
    stat_dump_snapshot("out/u.c", "final");
    stat_dump_snapshot("out/u.c", "final");
}

static void units(void) {
    compile(0x100, "f", 1);
    stat_dump_snapshot("a.c", "final");
    stat_dump_snapshot("a.c", "again");
    compile(0x200, "f", 2);
    stat_dump_snapshot("b.c", "final");
    compile(0x300, "g", 4);
}

static void namesake_at_a_freed_address(void) {
    compile(0x100, "f", 1);
    stat_dump_snapshot("a.c", "early");
    compile(0x100, "f", 2);
    stat_dump_snapshot("a.c", "final");
    compile(0x100, "f", 4);
    stat_dump_snapshot("./b.c", "final");
}

static void reused_addresses(void) {
    compile(0x100, "f", 1);
    compile(0x100, "g", 2);
    ir_node block = {graph_at(0x100), 2};
    char *class = strdup("fp");
    stat_be_block_stat_permcycle(class, &perm, &block, 1, 2, 4);
    strcpy(class, "vr");
    stat_be_block_stat_permcycle(class, &perm, &block, 1, 2, 8);
    free(class);
    stat_dump_snapshot("u.c", "final");
}

static void forks(void) {
    compile(0x100, "parent", 1);
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        if (fork() == 0) {
            if (is_busy) compile(0x200, "child", 2);
            exit(0);
        }
        wait(NULL);
    }
    compile(0x300, "resumed", 4);
}

static void compile_late(void) { compile(0x200, "late", 2); }

static void exit_handler(void) {
    atexit(compile_late);
    compile(0x100, "early", 1);
}

static void killed(void) {
    compile(0x100, "f", 3);
    raise(SIGKILL);
}

static void extremes(void) {
    static const int numbers[] = {INT_MIN, -1, 0, INT_MAX};
    ir_node unknown = {graph_at(0x900), LONG_MIN}, homeless = {NULL, LONG_MAX};
    ir_node known = {declare_graph(0x100, "f"), -1};
    ir_node *blocks[] = {NULL, &unknown, &homeless, &known};
    for (int b = 0; b < 4; b++) {
        for (int n = 0; n < 4; n++) {
            ir_graph *graph = blocks[b] ? blocks[b]->graph : NULL;
            stat_be_block_regpressure(graph, blocks[b], numbers[n], NULL);
            stat_be_block_sched_ready(graph, blocks[b], numbers[n]);
            stat_be_block_stat_perm(NULL, numbers[n], NULL, blocks[b], numbers[n], numbers[n]);
            stat_be_block_stat_permcycle(NULL, NULL, blocks[b], 1, numbers[n], INT_MAX);
        }
    }
    stat_dump_snapshot(NULL, NULL);
}

static int by_text(const void *a, const void *b) {
    return strcmp(((const distrib_entry_t *)a)->object, ((const distrib_entry_t *)b)->object);
}

static unsigned first_letter(const void *text) { return *(const char *)text; }

static void keep_entry(const distrib_entry_t *entry, void *next) {
    *(*(const distrib_entry_t ***)next)++ = entry;
}

static void add_far_keys(const distrib_entry_t *entry, void *table) {
    for (int key = 0; key < 1000; key++) stat_add_int_distrib_tbl(table, key + 10, &entry->cnt);
}

static void tables(void) {
    char pear[] = "pear";
    distrib_tbl_t *words = stat_new_distrib_tbl(by_text, first_letter);
    const char *basket[] = {"pear", "apple", "plum", pear};
    for (int i = 0; i < 4; i++) stat_inc_distrib_tbl(words, basket[i]);
    const distrib_entry_t *entries[3], **next = entries;
    stat_iterate_distrib_tbl(words, keep_entry, &next);
    assert(next == entries + 3);
    assert(entries[0]->object == basket[1] && entries[1]->object == basket[2]);
    assert(entries[2]->object == basket[0] && entries[2]->cnt.cnt[0] == 2);
    stat_delete_distrib_tbl(words);

    distrib_tbl_t *wide = stat_new_int_distrib_tbl();
    stat_add_int_distrib_tbl(wide, INT_MIN, &(counter_t){{UINT_MAX}});
    stat_add_int_distrib_tbl(wide, INT_MAX, NULL);
    stat_inc_int_distrib_tbl(wide, INT_MAX);
    assert(stat_get_count_distrib_tbl(wide) == 0 && stat_calc_mean_distrib_tbl(wide) == 1);
    stat_delete_distrib_tbl(wide);

    distrib_tbl_t *growing = stat_new_distrib_tbl(NULL, NULL);
    stat_inc_distrib_tbl(growing, NULL);
    stat_inc_distrib_tbl(growing, pear);
    stat_iterate_distrib_tbl(growing, add_far_keys, growing);
    stat_iterate_distrib_tbl(growing, NULL, NULL);
    assert(stat_get_count_distrib_tbl(growing) == 2002);
    stat_delete_distrib_tbl(growing);

    stat_inc_int_distrib_tbl(NULL, 1);
    stat_add_distrib_tbl(NULL, NULL, NULL);
    stat_iterate_distrib_tbl(NULL, keep_entry, NULL);
    stat_delete_distrib_tbl(NULL);
    assert(!stat_get_count_distrib_tbl(NULL));
    assert(!stat_calc_mean_distrib_tbl(NULL) && !stat_calc_avg_distrib_tbl(NULL));
}

int main(int argc, char **argv) {
    firm_init_stat(1);
#define SCENARIO(name) \
    if (argc > 1 && strcmp(argv[1], #name) == 0) return name(), 0
    SCENARIO(one_function);
    SCENARIO(switched_off);
    SCENARIO(snapshot_twice_in_folder);
    SCENARIO(paused);
    SCENARIO(units);
    SCENARIO(namesake_at_a_freed_address);
    SCENARIO(reused_addresses);
    SCENARIO(forks);
    SCENARIO(exit_handler);
    SCENARIO(killed);
    SCENARIO(extremes);
    SCENARIO(tables);
    return 2;
}

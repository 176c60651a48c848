/* Replays a case's trace.txt from standard input, and prints what its expected.txt holds. */
#define _GNU_SOURCE
#include "ir.h"

#include <err.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bits of an address that decide libFirm's order. */
enum { HASHED_SPAN = 2048 };

/* A class's name or a table, by the trace's token for it. */
typedef struct {
    unsigned long token;
    void *value, *allocation;
    int of_objects;
} binding;

static void *classes, *tables;
static char *rest_of_line;

static const char *word(void) {
    const char *word = strtok_r(NULL, " \t\r\n", &rest_of_line);
    if (!word) errx(2, "a line of the trace is too short");
    return word;
}

static long decimal(void) { return strtol(word(), NULL, 10); }
static unsigned long hex(void) { return strtoul(word(), NULL, 16); }

static int by_token(const void *a, const void *b) {
    unsigned long left = ((const binding *)a)->token, right = ((const binding *)b)->token;
    return (left > right) - (left < right);
}

static binding *bound(void **bindings, unsigned long token) {
    binding wanted = {.token = token}, **found = tfind(&wanted, bindings, by_token);
    if (!found)
        found = tsearch(memcpy(malloc(sizeof wanted), &wanted, sizeof wanted), bindings, by_token);
    return *found;
}

static void declare_class(void) {
    binding *class = bound(&classes, hex());
    const char *name = word();
    if (class->value && strcmp(class->value, name) == 0) return;
    if (posix_memalign(&class->allocation, HASHED_SPAN, HASHED_SPAN + strlen(name))) abort();
    class->value = strcpy((char *)class->allocation + class->token % HASHED_SPAN, name);
}

static const char *class_name(void) { return bound(&classes, hex())->value; }

/* Every block is at this one address, so only the accessors can tell them apart. */
static ir_node *block(void) {
    static ir_node block;
    block.graph = graph_at(hex());
    block.number = decimal();
    return &block;
}

static int backend_call(const char *verb) {
    if (strcmp(verb, "ready") == 0) {
        ir_node *node = block();
        stat_be_block_sched_ready(node->graph, node, decimal());
    } else if (strcmp(verb, "pressure") == 0) {
        ir_node *node = block();
        const char *class = class_name();
        stat_be_block_regpressure(node->graph, node, decimal(), class);
    } else if (strcmp(verb, "perm") == 0 || strcmp(verb, "permcycle") == 0) {
        ir_node *node = block();
        const char *class = class_name();
        ir_node *perm = (ir_node *)hex();
        int first = decimal(), second = decimal(), third = decimal();
        if (strcmp(verb, "perm") == 0)
            stat_be_block_stat_perm(class, first, perm, node, second, third);
        else
            stat_be_block_stat_permcycle(class, perm, node, first, second, third);
    } else {
        return 0;
    }
    return 1;
}

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Prints a graph's sections, after checking that they are where libFirm puts them. */
static void print_sections(const char *text, const ir_entity *entity) {
    static const char last_line[] = "PERMUTATION STATISTICS END\n";
    char heading[1100];
#ifdef STANDALONE
    snprintf(heading, sizeof heading, "\nEntity %s, Irg %p \n", entity->name,
             (void *)entity->graph);
    const char *start = strstr(text, heading);
    if (!start) return;
    start += strlen(heading);
#else
    snprintf(heading, sizeof heading, "Irg %p ", (void *)entity->graph);
    const char *start = strstr(text, heading);
    if (!start || !(start = strstr(start, HOST_BLOCK_TABLE))) errx(1, "the host's text is lost");
    start += strlen(HOST_BLOCK_TABLE);
    if (starts_with(start, HOST_GRAPH_END)) return;
#endif
    const char *end = strstr(start, last_line);
    if (!end || !starts_with(start, "\nREG PRESSURE:")) errx(1, "the sections are misplaced");
    end += strlen(last_line);
#ifndef STANDALONE
    if (!starts_with(end, HOST_GRAPH_END)) errx(1, "the host's text does not go on");
#endif
    printf("== graph %s\n%.*s", entity->name, (int)(end - start), start);
}

static void snapshot(void) {
    const char *name = word(), *phase = word();
    printf("== snapshot %s %s\n", name, phase);
    /* A trace's folders do not exist here. */
    stat_dump_snapshot(basename(name), phase);

    char path[4096], *text = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "firmstat-%s-%s.txt", phase, basename(name));
    FILE *file = fopen(path, "r");
    if (!file) err(1, "%s", path);
    if (getdelim(&text, &capacity, '\0', file) > 0)
        for (size_t place = 0; declared_graph(place); place++)
            print_sections(text, declared_graph(place));
    fclose(file);
    free(text);
}

static int by_identity(const void *a, const void *b) {
    return ((const distrib_entry_t *)a)->object != ((const distrib_entry_t *)b)->object;
}

static void print_entry(const distrib_entry_t *entry, void *table) {
    long key = (intptr_t)entry->object;
    printf(((binding *)table)->of_objects ? " %lx:%u" : " %ld:%u", key, entry->cnt.cnt[0]);
}

static void table_call(const char *verb) {
    binding *named = bound(&tables, decimal());
    distrib_tbl_t *table = named->value;
    if (strcmp(verb, "tnew") == 0) {
        named->of_objects = strcmp(word(), "obj") == 0;
        stat_delete_distrib_tbl(table);
        named->value =
            named->of_objects ? stat_new_distrib_tbl(by_identity, NULL) : stat_new_int_distrib_tbl();
    } else if (strcmp(verb, "tdelete") == 0) {
        stat_delete_distrib_tbl(table);
        named->value = NULL;
    } else if (strcmp(verb, "tshow") == 0) {
        printf("== table %ld count %d mean %.17g avg %.17g\nentries", (long)named->token,
               stat_get_count_distrib_tbl(table), stat_calc_mean_distrib_tbl(table),
               stat_calc_avg_distrib_tbl(table));
        stat_iterate_distrib_tbl(table, print_entry, named);
        putchar('\n');
    } else if (strcmp(verb, "tinc") == 0) {
        stat_inc_int_distrib_tbl(table, decimal());
    } else if (strcmp(verb, "tinsert") == 0) {
        stat_insert_int_distrib_tbl(table, decimal());
    } else if (strcmp(verb, "tadd") == 0) {
        int key = decimal();
        stat_add_int_distrib_tbl(table, key, &(counter_t){{decimal()}});
    } else if (strcmp(verb, "oinc") == 0) {
        stat_inc_distrib_tbl(table, (void *)hex());
    } else if (strcmp(verb, "oinsert") == 0) {
        stat_insert_distrib_tbl(table, (void *)hex());
    } else if (strcmp(verb, "oadd") == 0) {
        void *object = (void *)hex();
        stat_add_distrib_tbl(table, object, &(counter_t){{decimal()}});
    } else {
        errx(2, "the trace has an unknown call: %s", verb);
    }
}

int main(void) {
#ifndef STANDALONE
    firm_init_stat(1);
#endif
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        const char *verb = strtok_r(line, " \t\r\n", &rest_of_line);
        if (!verb || *verb == '#') continue;
        if (strcmp(verb, "graph") == 0) {
            unsigned long address = hex();
            declare_graph(address, word());
        } else if (strcmp(verb, "class") == 0) {
            declare_class();
        } else if (strcmp(verb, "snapshot") == 0) {
            snapshot();
        } else if (!backend_call(verb)) {
            table_call(verb);
        }
    }
    free(line);
    return 0;
}

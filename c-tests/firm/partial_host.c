/* The least of hosts: one accessor, and a snapshot function that writes TEXT, if there is any. */
#include <dropstat/firm.h>
#include <stdio.h>

long get_irn_node_nr(const ir_node *node) { return (long)node; }

void stat_dump_snapshot(const char *name, const char *phase) {
    char path[64];
    snprintf(path, sizeof path, "firmstat-%s-%s.txt", phase, name);
    FILE *file = *TEXT ? fopen(path, "w") : NULL;
    if (file) fputs(TEXT, file), fclose(file);
}

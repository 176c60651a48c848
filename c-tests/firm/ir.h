/* As much of an intermediate representation as the statistics ask about. */
#ifndef FIRM_TEST_IR_H
#define FIRM_TEST_IR_H

#include <dropstat/firm.h>
#include <stddef.h>

struct ir_node {
    ir_graph *graph;
    long number;
};

/* A graph is only an address, so that a trace can choose it. */
typedef struct {
    ir_graph *graph;
    char name[1024];
} ir_entity;

/* Never null, and the bits that libFirm hashes stay as they are. */
static inline ir_graph *graph_at(unsigned long address) {
    return (ir_graph *)(address | 1UL << 46);
}

/* Names the graph at an address, in place of any that was there. */
ir_graph *declare_graph(unsigned long address, const char *name);
/* The graphs in order of declaration, then NULL. */
const ir_entity *declared_graph(size_t place);

/* Only the stand-in for libFirm has this. */
void firm_init_stat(unsigned options);

#define HOST_BLOCK_TABLE \
    "\n    Block Nr        Nodes     intern E\nBLK        2            3            4 END\n"
#define HOST_GRAPH_END "===> BE NODE STATISTIC BEGIN <===\nBLK is not only found in tables\n"

#endif

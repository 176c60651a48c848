/* The part of the stand-in for libFirm that reports a block. The rest is in c-tests/firm. */
#include "ir.h"

void be_main(void) {
    ir_node block = {declare_graph(0x100, "f"), 1};
    stat_be_block_regpressure(block.graph, &block, 3, "gp");
}

/* A backend with no accessors. */
#include <dropstat/firm.h>
#include <stddef.h>

int main(void) {
    ir_node *block = (ir_node *)7;
    stat_be_block_regpressure((ir_graph *)0x100, block, 3, "gp");
    stat_be_block_stat_permcycle("gp", NULL, block, 0, 2, 1);
    stat_dump_snapshot("u.c", "final");
    stat_dump_snapshot("u.c", "final");
    return !stat_is_active();
}

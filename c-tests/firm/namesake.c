/* A library that has nothing to do with libFirm, and happens to use its names. */
#include <stdarg.h>
#include <stdio.h>

int stat_is_active(int a, int b, int c, int d, int e, int f, int on_the_stack) {
    return MARK + a + b + c + d + e + f + on_the_stack;
}

double stat_dump_snapshot(int count, ...) {
    va_list numbers;
    va_start(numbers, count);
    double sum = MARK;
    while (count-- > 0) sum += va_arg(numbers, double);
    va_end(numbers);
    return sum;
}

const char *stat_new_int_distrib_tbl(void) { return "own table"; }

int stat_be_block_sched_ready(void) { return MARK; }

void report(void) {
    printf("%d %g %s\n", stat_is_active(1, 2, 3, 4, 5, 6, 7), stat_dump_snapshot(2, 0.25, 0.5),
           stat_new_int_distrib_tbl());
}

/* Compiles to a jump, which hides who is calling. */
int by_tail_call(void) { return stat_be_block_sched_ready(); }

/* Uses dropstat and the archive built from other.rs. */
#include <dropstat.h>
#include <stdio.h>

unsigned other_sum_below(unsigned limit);

int main(void) {
    statistics_counter_event(NULL, "linked", 3);
    printf("ours %d, theirs %u\n", (int)dropstat_read_counter(NULL, "linked"), other_sum_below(10));
    return 0;
}

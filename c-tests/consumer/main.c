#include <dropstat.h>

int main(void) {
    dropstat_counter *folded = dropstat_counter_register("Folded");
    dropstat_set_pass("fold");
    dropstat_counter_add(folded, 40);
    statistics_counter_event(NULL, "Folded", 2);
    return dropstat_read_counter("fold", "Folded") != 42;
}

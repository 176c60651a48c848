#include <dropstat.h>

#include <string>

int main() {
    const std::string id = "Folded";
    dropstat_set_pass("fold");
    dropstat_counter_add(dropstat_counter_register(id.c_str()), 40);
    statistics_counter_event(nullptr, id.c_str(), 2);
    return dropstat_read_counter("fold", id.c_str()) != 42;
}

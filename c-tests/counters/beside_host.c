/* Compiles, as C or C++, with the header BEFORE or after a host's own declarations. */
#ifdef BEFORE
#include <dropstat.h>
#endif

#ifdef REAL_GCC
#include <gcc-plugin.h>
#elif defined OWN_TYPE
#include <functional>
using namespace std;
function<void()> callback;
#else
struct function {
    int blocks;
};
#endif

#include <dropstat.h>

void count(void) {
    dropstat_set_pass("fold");
    statistics_counter_event(0, "Folded", 1);
}

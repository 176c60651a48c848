/* Stands in for libFirm's distribution tables, which no test should reach. Without firm.h's
 * prototypes, since only the names matter. */
#include <stdlib.h>

#define UNREACHED(name) \
    void stat_##name##_distrib_tbl(void) { abort(); }

UNREACHED(new)
UNREACHED(new_int)
UNREACHED(delete)
UNREACHED(add)
UNREACHED(add_int)
UNREACHED(inc)
UNREACHED(inc_int)
UNREACHED(insert)
UNREACHED(insert_int)
UNREACHED(get_count)
UNREACHED(calc_mean)
UNREACHED(calc_avg)
UNREACHED(iterate)

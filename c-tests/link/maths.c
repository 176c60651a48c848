/* The C library's functions set errno. The copies in Rust's runtime do not. */
#include <dropstat.h>
#include <errno.h>
#include <math.h>

int main(void) {
    double (*volatile root)(double) = sqrt;
    double (*volatile rest)(double, double) = fmod;
    statistics_counter_event(0, "ran", 1);
    errno = 0;
    root(-1);
    if (errno != EDOM) return 1;
    errno = 0;
    rest(1, 0);
    return errno != EDOM;
}

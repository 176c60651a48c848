/* A function of one of our names that takes every vector register, and with MAIN its caller. */
#include <stdio.h>

typedef double vector __attribute__((vector_size(BYTES)));
enum { LANES = BYTES / sizeof(double) };

vector statistics_fini(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                       vector h);

#ifdef MAIN
int main(void) {
    vector v;
    for (int lane = 0; lane < LANES; lane++) v[lane] = lane + 1;
    v = statistics_fini(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v);
    for (int lane = 0; lane < LANES; lane++) printf("%g\n", v[lane]);
    return 0;
}
#else
vector statistics_fini(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                       vector h) {
    return a + b + c + d + e + f + g + h;
}
#endif

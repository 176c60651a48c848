/* A function of one of our names that takes every vector register, and with MAIN its caller. */
#include <stdio.h>

#ifdef SCALABLE
#include <arm_sve.h>
typedef svfloat64_t vector;
#define LANES (int)svcntd()
#define LOAD(from) svld1(svptrue_b64(), from)
#define STORE(to, value) svst1(svptrue_b64(), to, value)
#define ADD(left, right) svadd_x(svptrue_b64(), left, right)
#else
typedef double vector __attribute__((vector_size(BYTES), aligned(8), may_alias));
#define LANES (int)(BYTES / sizeof(double))
#define LOAD(from) (*(vector *)(from))
#define STORE(to, value) (*(vector *)(to) = (value))
#define ADD(left, right) ((left) + (right))
#endif

vector statistics_fini(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                       vector h);

#ifdef MAIN
int main(void) {
    double in[8][LANES], out[LANES];
    for (int at = 0; at < 8 * LANES; at++) in[at / LANES][at % LANES] = at + 1;
    STORE(out, statistics_fini(LOAD(in[0]), LOAD(in[1]), LOAD(in[2]), LOAD(in[3]), LOAD(in[4]),
                               LOAD(in[5]), LOAD(in[6]), LOAD(in[7])));
    for (int lane = 0; lane < LANES; lane++) printf("%g\n", out[lane]);
    return 0;
}
#else
vector statistics_fini(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                       vector h) {
    return ADD(ADD(ADD(a, b), ADD(c, d)), ADD(ADD(e, f), ADD(g, h)));
}
#endif

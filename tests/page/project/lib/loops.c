void use(char *);

void scale(float *restrict to, const float *restrict from, int count) {
    for (int i = 0; i < count; i++) /* <b>only in the source</b> */
        to[i] = 2 * from[i];
}

void unbounded(int bytes) { use(__builtin_alloca(bytes)); }

static __attribute__((noinline)) int helper(int *values) {
#if EDITION == 1
    return values[0];
#else
    return values[0] * values[1] + values[2] / values[3];
#endif
}

int one(int *values) { return helper(values) + helper(values + 9); }

__attribute__((weak)) int handler(int code) { return code * code * 77 / (code + 3); }

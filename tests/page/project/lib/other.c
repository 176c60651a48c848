// A namesake of the function in loops.c, which shrinks as that one grows.
static __attribute__((noinline)) int helper(int *values) {
#if EDITION == 1
    return values[0] * values[1] + values[2] / values[3];
#else
    return values[0];
#endif
}

int other(int *values) { return helper(values) + helper(values + 9); }

// It takes the place of the weak one.
int handler(int code) { return code + 1; }

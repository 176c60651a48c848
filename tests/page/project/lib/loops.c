void use(char *);

void scale(float *restrict to, const float *restrict from, int count) {
    for (int i = 0; i < count; i++) /* <b>only in the source</b> */
        to[i] = 2 * from[i];
}

void unbounded(int bytes) { use(__builtin_alloca(bytes)); }

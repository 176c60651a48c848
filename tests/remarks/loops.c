/* One of each kind of decision that GCC makes about loops. */
void report(int);

static inline void carry(int *a, int n, int distance) {
    for (int i = 8; i < n; i++)
        a[i] = a[i - distance] + 1;
}

void both(int *a, int *b, int n) {
    carry(a, n, 8); /* far */
    carry(b, n, 1); /* near */
}

void add(float *a, const float *b, int n) {
    for (int i = 0; i < n; i++)
        a[i] += b[i];
}

void noisy(int *a, int n) {
    for (int i = 0; i < n; i++) {
        a[i]++;
        report(i);
    }
}

void clear(int *a, int n) {
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

void triple(int *a) {
    for (int i = 0; i < 3; i++)
        report(a[i]);
}

void choose(int *a, int n, int is_loud) {
    for (int i = 0; i < n; i++)
        if (is_loud)
            report(a[i]);
        else
            a[i] *= 3;
}

void columns(int a[restrict 512][512], int b[restrict 512][512]) {
    for (int j = 0; j < 512; j++)
        for (int i = 0; i < 512; i++)
            a[i][j] += b[i][j];
}

void four(int *restrict a, const int *restrict b) {
    a[0] = b[0] + 1, a[1] = b[1] + 2, a[2] = b[2] + 3, a[3] = b[3] + 4;
}

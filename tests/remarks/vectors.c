struct point { float x, y, z, w; struct point *next; };

void plain(float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++) /* plain */
    a[i] += b[i] * 3;
}

void unrolled(float *restrict o, const float *restrict a, float g) {
  for (int r = 0; r < 2; r++)
    for (int c = 0; c < 4; c++) /* unrolled */
      o[8 * r + c] += a[8 * r + c] * g;
}

void outer(int *restrict sums, const int (*restrict cells)[64]) {
  for (int c = 0; c < 64; c++) { /* outer */
    int sum = 0;
    for (int r = 0; r < 40; r++) /* inner */
      sum = sum * 3 + cells[r][c];
    sums[c] = sum;
  }
}

void channels(int *restrict pixels, int n) {
  for (long p = 0; p < n; p++) /* pixels */
    for (int c = 0; c < 2; c++) /* channels */
      pixels[2 * p + c] += 7;
}

void list(struct point *p, float k) {
  for (; p; p = p->next) { /* list */
    p->x *= k; p->y *= k; p->z *= k; p->w *= k;
  }
}

int folded(void) {
  int sum = 0;
  for (int i = 0; i < 4; i++)
    sum += i;
  return sum;
}

void branches(struct point *p, float k, void (*report)(void)) {
  for (; p; p = p->next) { /* branches */
    p->x += k; p->y += k; p->z += k; p->w += k;
    if (!p->next)
      report();
  }
}

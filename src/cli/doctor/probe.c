/* Gives many passes something to count. It is C and C++, and needs no headers. */
struct point { int x, y; };

static int square(int n) { return n * n; }

static int distance(struct point a, struct point b) { return square(a.x - b.x) + square(a.y - b.y); }

int nearest(const struct point *points, int count, struct point target) {
    int best = -1, shortest = 0, i;
    for (i = 0; i < count; i++)
        if (best < 0 || distance(points[i], target) < shortest) {
            best = i;
            shortest = distance(points[i], target);
        }
    return best;
}

void scale(int *out, const int *in, int rows, int columns, int factor) {
    int row, column;
    for (row = 0; row < rows; row++)
        for (column = 0; column < columns; column++)
            out[row * columns + column] = in[row * columns + column] * (factor + 1) + (factor > 4 ? row : 0);
}

int interpret(const unsigned char *code, int *stack) {
    int *top = stack, unused = 3;
    for (;;)
        switch (*code++) {
        case 0: return unused > 2 ? *top : 0;
        case 1: *++top = *code++; break;
        case 2: top[-1] += top[0]; top--; break;
        case 3: top[-1] *= top[0]; top--; break;
        case 4: if (*top--) code += *code; else code++; break;
        default: *top = square(*top);
        }
}

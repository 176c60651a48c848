/* The peer: keeps only the live rows and one decision bit per cell, with no branch on the data. */
#include "lean.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void fill_row(double *restrict best, uint64_t *restrict taken, const double *skip,
                     const double *take, long cost, double benefit, long width) {
    memcpy(best, skip, (cost < width ? cost : width) * sizeof *best);
    for (long word = cost / 64; word * 64 < width; word++) {
        long first = word * 64 > cost ? word * 64 : cost;
        long end = word * 64 + 64 < width ? word * 64 + 64 : width;
        uint64_t bits = 0;
        for (long left = end - 1; left >= first; left--) {
            double with = take[left - cost] + benefit, without = skip[left];
            best[left] = with > without ? with : without;
            bits = 2 * bits + (with > without);
        }
        taken[word] = bits << first % 64;
    }
}

double lean_pack(const candidate *candidates, int count, int budget, bool *chosen) {
    long width = budget + 1, words = (width + 63) / 64;
    uint64_t *taken = calloc(count * words, sizeof *taken);
    double **rows = calloc(count + 1, sizeof *rows);
    int *readers = calloc(count + 1, sizeof *readers);
    for (int i = 0; i < count; i++) readers[i + 1]++, readers[candidates[i].end]++;

    rows[count] = calloc(width, sizeof **rows);
    for (int i = count - 1; i >= 0; i--) {
        candidate node = candidates[i];
        rows[i] = malloc(width * sizeof **rows);
        fill_row(rows[i], taken + i * words, rows[node.end], rows[i + 1], node.cost, node.benefit,
                 width);
        if (--readers[i + 1] == 0) free(rows[i + 1]);
        if (--readers[node.end] == 0) free(rows[node.end]);
    }

    for (int i = 0; i < count; i++) chosen[i] = false;
    for (int i = 0, left = budget; i < count;) {
        chosen[i] = taken[i * words + left / 64] >> left % 64 & 1;
        if (chosen[i]) left -= candidates[i++].cost;
        else i = candidates[i].end;
    }
    double benefit = rows[0][budget];
    free(rows[0]);
    free(rows);
    free(readers);
    free(taken);
    return benefit;
}

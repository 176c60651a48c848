#include <stdbool.h>

/* A candidate in preorder. `end` is the first one after its subtree. */
typedef struct {
    int cost, end;
    double benefit;
} candidate;

/* Marks the best set in `chosen`, and returns its benefit. */
double lean_pack(const candidate *candidates, int count, int budget, bool *chosen);

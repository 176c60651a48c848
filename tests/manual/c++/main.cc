#include "area.h"

constexpr int triangle(int side) {
    int total = 0;
    for (int row = 1; row <= side; row++)
        total += row;
    return total;
}
// Long enough to be sampled.
static_assert(triangle(30000) > 0);

int main() { return area(2) != 4; }

#include "shared.h"

int first(int count) {
    std::map<int, std::vector<int>> seen;
    int sum = 0;
    for (int key = 0; key < count; key++)
        sum += tally(seen, key % 7);
    return sum;
}

#include "shared.h"

int second(std::map<int, std::vector<int>> &seen) { return tally(seen, 1) + tally(seen, 2); }

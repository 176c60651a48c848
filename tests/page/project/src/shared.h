#include <map>
#include <vector>

// Both units hold a copy of this, and of the templates that it uses.
[[gnu::noinline]] inline int tally(std::map<int, std::vector<int>> &seen, int key) {
    seen[key].push_back(key);
    return seen.size();
}

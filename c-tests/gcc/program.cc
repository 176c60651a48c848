// C++ for the compilers to chew on: templates, overloads, lambdas, exceptions and odd names.
#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

long double operator""_km(long double length) { return length > 0 ? length * 1000 : 0; }

int total(const int *values, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += values[i] * 3;
    return sum;
}

double total(const double *values, int count) { return count ? values[0] + total(values + 1, count - 1) : 0; }

int renamed(int) asm("another_name");
int renamed(int n) { return n > 3 ? n * n : n + 1; }

static std::map<std::string, int> seen;

std::vector<std::string> ranked(std::vector<std::string> words) {
    for (const auto &word : words) {
        if (word.empty()) throw std::invalid_argument("an empty word");
        seen[word]++;
    }
    std::sort(words.begin(), words.end(), [](const std::string &a, const std::string &b) { return seen[a] > seen[b]; });
    return words;
}

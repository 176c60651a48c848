// A unit of few lines and very many decisions.
#include <regex>
#include <string>

bool matches(const std::string &text) {
    static const std::regex pattern("a+(b|c)*");
    return std::regex_search(text, pattern);
}

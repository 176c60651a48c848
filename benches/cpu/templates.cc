// A unit whose time goes to the standard library's headers and templates.
#include <functional>
#include <map>
#include <memory>
#include <regex>
#include <variant>

using Value = std::variant<int, double, std::string, std::vector<std::string>>;

std::map<std::string, std::function<std::shared_ptr<Value>(const std::smatch &)>> rules;

std::shared_ptr<Value> parse(const std::string &text) {
    std::smatch match;
    for (const auto &[pattern, make] : rules)
        if (std::regex_match(text, match, std::regex(pattern))) return make(match);
    return std::make_shared<Value>(text);
}

#include <algorithm>
#include <functional>
#include <memory>
#include <ranges>
#include <variant>
#include <vector>

struct Item {
  int weight;
  auto operator<=>(const Item &) const = default;
};

template <std::integral... T> auto sum(T... terms) -> decltype((terms + ...)) { return (terms + ...); }
template <int N> int (&same(int (&array)[N]))[N] { return array; }

int weigh(std::vector<Item> &items, std::variant<int, long> extra, int (&table)[3]) {
  items.emplace_back(*std::make_unique<Item>());
  std::ranges::sort(items, {}, &Item::weight);
  int total = std::visit([]<class T>(T value) { return int(value); }, extra);
  for (int weight : items | std::views::transform([](auto &item) { return item.weight; }))
    total += weight;
  std::function<int(int)> add = [&](int more) { return sum(total, more, 1L); };
  return add(same(table)[0]);
}

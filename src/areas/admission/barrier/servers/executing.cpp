#include "areas/admission/barrier/servers/executing.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/time.h"

namespace inforce::admission {
namespace {

std::vector<std::string_view> cells_of(std::string_view line) {
  auto cells = split(line, ',');
  for (std::string_view& cell : cells) cell = trim(cell);
  return cells;
}

}  // namespace

std::optional<std::set<std::string>> executing_writes(std::string_view page) {
  const auto lines = split(page, '\n');
  const auto header = cells_of(lines.front());
  const auto column = [&](std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
  };
  const std::size_t place_in_queue = column("RequestIndexInQueue");
  const std::size_t verb = column("Verb");
  const std::size_t path = column("APIPath");
  if (std::max({place_in_queue, verb, path, column("ArriveTime"), column("StartTime")}) >= header.size())
    return std::nullopt;

  std::set<std::string> writes;
  bool lists_itself = false;
  for (std::size_t index = 1; index < lines.size(); ++index) {
    const auto cells = cells_of(lines[index]);
    // A queued request has not read the rules yet.
    if (cells.size() <= place_in_queue || parse_integer(cells[place_in_queue]).value_or(-1) >= 0) continue;
    const auto own_page = std::ranges::find(cells, kRequestsPage);
    const bool is_own = own_page != cells.end() && own_page != cells.begin() && *std::prev(own_page) == "get";
    lists_itself = lists_itself || is_own;
    // Commas in a name or a path shift the columns. Such a row is taken for a write.
    const bool is_read = cells.size() == header.size() && is_among(cells[verb], {"get", "list", "watch"});
    if (is_own || is_read) continue;
    const auto arrival =
        std::ranges::find_if(cells, [](std::string_view cell) { return parse_time(cell).has_value(); });
    if (arrival != cells.end()) writes.emplace(*arrival);
  }
  return lists_itself ? std::optional(std::move(writes)) : std::nullopt;
}

}  // namespace inforce::admission

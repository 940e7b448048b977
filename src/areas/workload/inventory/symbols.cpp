#include "areas/workload/inventory/symbols.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory_resource>

namespace inforce::workload {

struct Symbols::Table {
  std::pmr::monotonic_buffer_resource memory;
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> known;
};

Symbols::Symbols() : table_(std::make_unique<Table>()) {}
Symbols::~Symbols() = default;

Symbol Symbols::intern(std::string_view text) {
  if (text.empty()) return {};
  auto found = table_->known.find(text);
  if (found == table_->known.end()) found = table_->known.emplace(copy(text).text_, text.size()).first;
  return Symbol(found->data());  // NOLINT(bugprone-suspicious-stringview-data-usage): `copy` has ended it
}

Symbol Symbols::copy(std::string_view text) {
  char* stored = static_cast<char*>(table_->memory.allocate(text.size() + 1, 1));
  *std::ranges::copy(text, stored).out = '\0';
  return Symbol(stored);
}

}  // namespace inforce::workload

// YAML and JSON, and the ignore file on top of them.
#include "base/document/document.h"

#include <tuple>

#include "areas/limits/checks.h"
#include "check/ignore.h"
#include "support.h"

using namespace inforce;

void fuzz(const std::string& text) {
  if (const auto document = read_document("input", text)) require(!to_json(*document).empty());
  auto input = TextReader::from_memory("input", text);
  std::ignore = IgnoreList::read(input, limits::checks(), Time());
}

// Lists of pods, and failures, as protobuf.
#include "kube/api/protobuf.h"

#include "areas/workload/inventory/pod_collector.h"
#include "kube/api/list_page.h"
#include "kube/api/pod/pod_json.h"
#include "kube/api/pod/pod_protobuf.h"
#include "kube/api/protobuf_page.h"
#include "support.h"

using namespace inforce;

namespace {

Result<ListPage> read_page(std::string_view text, std::size_t piece_bytes, std::string& json) {
  protobuf::PageReader reader(pod_with_references(), json);
  for (std::size_t at = 0; at < text.size(); at += piece_bytes) reader.feed(text.substr(at, piece_bytes));
  return reader.page();
}

}  // namespace

void fuzz(const std::string& text) {
  std::string json = protobuf::status_to_json(text).value_or("{}");
  require(is_valid_json(JsonView(json)));
  workload::Inventory inventory;
  workload::PodCollector collector(inventory);
  const auto use = [&](JsonView pod) {
    require(is_valid_json(pod));
    std::ignore = parse_pod(pod, {.keep_labels = true});
    std::ignore = collector.add(pod);
  };
  json.clear();
  if (protobuf::append_json(text, pod_with_references(), json)) use(JsonView(json));

  std::string items;
  std::string items_from_pieces;
  const auto page = read_page(text, text.size(), items);
  require(read_page(text, 1 + text.size() % 7, items_from_pieces).has_value() == page.has_value());
  require(items == items_from_pieces);
  for (const JsonView pod : page.value_or(ListPage()).items) use(pod);
}

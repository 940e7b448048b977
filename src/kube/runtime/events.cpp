#include "kube/runtime/events.h"

#include <nlohmann/json.hpp>

#include <utility>
#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/client/collection.h"

namespace inforce {
namespace {

constexpr std::size_t kMostUnderWay = 64;
constexpr std::size_t kLongestMessage = 1024;

}  // namespace

void EventRecorder::record(const Event& event) {
  if (under_way_ >= kMostUnderWay) return;
  ++under_way_;
  const std::string now = format_time(wall_clock());
  const nlohmann::json body{{"metadata", {{"generateName", event.name + "-"}}},
                            {"involvedObject",
                             {{"apiVersion", event.api_version},
                              {"kind", event.kind},
                              {"namespace", event.namespace_name},
                              {"name", event.name},
                              {"uid", event.uid}}},
                            {"reason", event.reason},
                            {"message", event.message.substr(0, kLongestMessage)},
                            {"type", event.is_warning ? "Warning" : "Normal"},
                            {"source", {{"component", component_}}},
                            {"firstTimestamp", now},
                            {"lastTimestamp", now},
                            {"count", 1}};
  const std::string place = event.namespace_name.empty() ? "default" : event.namespace_name;  // as client-go has it
  client_.start_fetch(
      Collection(resources::kEvents, place).create(compact(body), {.timeout = std::chrono::seconds(10)}),
      [this](const ApiResult<std::string>& reply) {
        --under_way_;
        if (!reply) sent_ = tl::unexpected(reply.error());
      });
}

ApiResult<void> EventRecorder::flush() {
  client_.loop().run_until([this] { return under_way_ == 0; });
  return std::exchange(sent_, {});
}

}  // namespace inforce

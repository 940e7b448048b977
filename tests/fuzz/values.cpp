// The parsers of single values.
#include "areas/limits/resize/resize_request.h"
#include "base/cron.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"
#include "kube/api/selector.h"
#include "kube/config/proxy.h"
#include "node/cgroup/cgroup_path.h"
#include "node/linux/cgroup_tree.h"
#include "node/linux/dbus.h"
#include "support.h"

using namespace inforce;

void fuzz(const std::string& text) {
  if (const auto quantity = Quantity::parse(text)) {
    require(Quantity::parse(quantity->exact_text()).value() == *quantity);
    require(!format_bytes(quantity->units()).empty());
  }
  if (const auto time = parse_time(text)) require(!format_time(*time).empty());
  if (const auto duration = parse_duration(text)) require(duration->count() >= 0);
  if (const auto cron = Cron::parse(text, "")) require(cron->due_after(Time()).value_or(Time::max()) > Time());
  if (const auto selector = Selector::parse(text); selector && selector->is_empty())
    require(selector->matches({{"a", "1"}}));
  require(base64_decode(base64_encode(text)) == text);
  require(base64_decode(text).value_or("").size() <= text.size());
  require(printable(text).find_first_of("\x1b\r\n") == std::string::npos);
  require(owner_of(text).container_id.size() <= text.size());
  for (const Knob knob : kKnobs) require(parse_cgroup_file(knob, 2, text).value >= 0);
  std::string received = text;
  if (!take_dbus_reply(received)) require(received.size() <= text.size());
  require(limits::parse_changes("limits", text).value_or(std::vector<limits::ResourceChange>()).size() <= 2);
  bypasses_proxy({.host = "a.example", .port = "443"}, text);
  bypasses_proxy({.host = "192.0.2.1", .port = "443"}, text);
}

#include "check/monitor/publisher.h"

#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/text.h"
#include "check/formats/words.h"
#include "kube/client/api.h"

namespace inforce::monitor {
namespace {

constexpr std::size_t kMostEventsInAPass = 200;
constexpr Duration kReportTimeout = std::chrono::seconds(15);
constexpr const char* kEventKind = "Event";
constexpr const char* kReportKind = "PolicyReport";
constexpr Metric kMonitorWrites{"inforce_monitor_writes_total",
                                "Writes of Events and PolicyReports, by result: ok or error."};

const Resource& reports_in(const std::string& place) { return place.empty() ? kClusterPolicyReports : kPolicyReports; }

bool is_in_a_deleted_namespace(const ApiError& error) {
  return error.is_not_found() || (error.is_forbidden() && contains(error.detail, "because it is being terminated"));
}

bool may_pass(const ApiError& error) { return error.status == 0 || error.status == 429 || error.status >= 500; }

}  // namespace

Publisher::Publisher(Client& client, const PublisherOptions& options, Metrics& metrics)
    : client_(client), options_(options), metrics_(metrics), recorder_(client, "inforce-monitor") {
  for (const char* kind : {kEventKind, kReportKind}) {
    for (const char* result : {"ok", "error"}) metrics_.count(kMonitorWrites, {{"kind", kind}, {"result", result}}, 0);
  }
}

void Publisher::count(const char* kind, const Status& written) {
  if (!written && client_.loop().is_interrupted()) return;
  metrics_.count(kMonitorWrites, {{"kind", kind}, {"result", written ? "ok" : "error"}});
  if (!written && !std::exchange(has_warned_, true))
    options_.log("warning", fmt::format("its {}s can't all be written: {}", kind, written.error().message));
}

void Publisher::publish(const Notices& now) {
  has_warned_ = false;
  const auto stored = read_reports();
  if (!stored) count(kReportKind, tl::unexpected<Error>(stored.error()));
  if (stored && *stored) {
    if (!std::exchange(has_read_reports_, true)) {
      for (const auto& [place, notices] : **stored) {
        for (const Notice& notice : notices) episodes_.remember(notice);
      }
    }
    write_reports(wanted_reports(now, **stored, options_.namespace_name), **stored);
  }
  if (now.failure.empty()) announce(episodes_.advance(now, kMostEventsInAPass));
}

ApiResult<std::optional<PolicyReports>> Publisher::read_reports() {
  const std::string& home = options_.namespace_name;
  Mask mask = Mask::of_identity();
  mask.keep({"results"}).room = Room::kWhole;
  PolicyReports stored;
  served_.clear();
  const auto take = [&](JsonView item) -> Status {
    const Value report = TRY(parse_listed(item));
    stored[report["metadata"]["namespace"].text] = notices_in(report);
    return {};
  };
  for (const Resource& resource : {kPolicyReports, kClusterPolicyReports}) {
    if (resource.scope == Resource::Scope::kCluster && !home.empty()) continue;
    if (!TRY(serves(client_, resource))) continue;
    served_.insert(resource.kind);
    const auto listed = list(client_,
                             {.collection = Collection(resource, home),
                              .field_selector = field_equals("metadata.name", options_.report_name),
                              .mask = mask},
                             {.on_start = [] {}, .on_item = take});
    if (!listed && !listed.error().is_not_found()) return tl::unexpected(listed.error());
  }
  if (served_.empty()) return std::nullopt;
  return stored;
}

ApiResult<nlohmann::json> Publisher::report_metadata() {
  nlohmann::json metadata{{"name", options_.report_name}, {"labels", {{"app.kubernetes.io/managed-by", "inforce"}}}};
  if (options_.owner_role.empty()) return metadata;
  const Value role = TRY(Api<>(client_, resources::kClusterRoles).get(options_.owner_role, Mask::of_identity()));
  metadata["ownerReferences"] = nlohmann::json::array({{{"apiVersion", resources::kClusterRoles.api_version()},
                                                        {"kind", resources::kClusterRoles.kind},
                                                        {"name", options_.owner_role},
                                                        {"uid", role["metadata"]["uid"].text}}});
  return metadata;
}

void Publisher::write_reports(const PolicyReports& wanted, const PolicyReports& stored) {
  const auto send = [this](Request request) {
    const auto reply = client_.fetch(std::move(request));
    if (!reply && is_in_a_deleted_namespace(reply.error())) return;
    count(kReportKind, reply ? Status{} : tl::unexpected<Error>(reply.error()));
  };
  const RequestOptions how{.field_manager = kFieldManager, .timeout = kReportTimeout, .is_repeatable = true};
  std::optional<ApiResult<nlohmann::json>> metadata;
  for (const auto& [place, notices] : wanted) {
    if (!served_.contains(reports_in(place).kind)) continue;
    if (stored.contains(place) && !differ(stored.at(place), notices)) continue;
    if (!metadata) metadata = report_metadata();
    if (!*metadata) return count(kReportKind, tl::unexpected<Error>(metadata->error()));
    const Resource& resource = reports_in(place);
    nlohmann::json body = report_body(notices, client_.now());
    body.update({{"apiVersion", resource.api_version()}, {"kind", resource.kind}, {"metadata", **metadata}});
    send(Collection(resource, place).patch(options_.report_name, PatchType::kApply, compact(body), how));
  }
  for (const auto& [place, notices] : stored) {
    if (!wanted.contains(place))
      send(Collection(reports_in(place), place).remove(options_.report_name, "", {.timeout = kReportTimeout}));
  }
}

// `kubectl describe` finds an object's Events by its UID.
Event Publisher::event_on(const ObjectRef& object, const Discovery& discovery) {
  Event event{.kind = object.kind, .namespace_name = object.namespace_name, .name = object.name};
  if (object.name.empty()) event.name = options_.report_name;
  for (const ApiResource& resource : discovery.resources) {
    if (resource.kind != object.kind || contains(resource.name, "/") || object.name.empty() ||
        resource.is_namespaced == object.namespace_name.empty())
      continue;
    if (event.api_version.empty()) event.api_version = resource.api_version();
    const auto found = list_objects(client_, {.collection = Collection(resource.resource(), object.namespace_name),
                                              .field_selector = field_equals("metadata.name", object.name),
                                              .wants_only_metadata = true,
                                              .mask = Mask::of_identity()});
    if (!found || found->empty()) continue;
    event.api_version = resource.api_version();
    event.uid = found->front()["metadata"]["uid"].text;
    break;
  }
  return event;
}

void Publisher::announce(const std::vector<Change>& changes) {
  if (changes.empty()) return;
  const Discovery discovery = discover(client_).value_or(Discovery{});
  for (const Change& change : changes) {
    const auto& [notice, has_ended] = change;
    if (client_.loop().is_interrupted()) return;
    const std::string part = notice.object.container + notice.object.webhook;
    const std::string message =
        has_ended ? fmt::format("{} no longer reports {}{}{}", notice.check, name_of(notice.verdict),
                                notice.type.empty() ? "" : " (" + notice.type + ")", part.empty() ? "" : " on " + part)
                  : fmt::format("{}, {}: {}", notice.check, name_of(notice.verdict), notice.message);
    options_.log("info", fmt::format("{}: {}", describe(notice.object), message));
    if (!options_.namespace_name.empty() && notice.object.namespace_name.empty()) continue;
    Event event = event_on(notice.object, discovery);
    event.reason = has_ended ? "FindingEnded" : "FindingBegan";
    event.message = message;
    event.is_warning = !has_ended;
    recorder_.record(event);
    const ApiResult<void> sent = recorder_.flush();
    if (!sent && is_in_a_deleted_namespace(sent.error())) continue;
    count(kEventKind, sent ? Status{} : tl::unexpected<Error>(sent.error()));
    if (!sent && may_pass(sent.error())) episodes_.take_back(change);
  }
}

}  // namespace inforce::monitor

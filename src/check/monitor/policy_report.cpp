#include "check/monitor/policy_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace inforce::monitor {
namespace {

// So that a report stays well below what etcd stores.
constexpr std::size_t kMostResults = 300;
constexpr const char* kOwnCheck = "check/area";
constexpr std::string_view kStaleLead = "as last seen: ";

// The notice's fields that stand among a result's properties.
template <class N>
auto properties_of(N& notice) {
  return std::array{std::pair("container", &notice.object.container),
                    std::pair("webhook", &notice.object.webhook),
                    std::pair("node", &notice.object.node),
                    std::pair("type", &notice.type),
                    std::pair("declared", &notice.declared),
                    std::pair("actual", &notice.actual),
                    std::pair("fix", &notice.fix)};
}

const char* result_of(const Notice& notice) {
  if (notice.is_stale) return "error";
  if (notice.is_skipped) return "skip";
  constexpr std::array kResults{"fail", "error", "skip", "warn", "pass"};
  return kResults.at(static_cast<std::size_t>(notice.verdict));
}

std::string gist_of(const Notice& notice) {
  return fmt::format("{} {} {} {} {} {}", notice.subject(), result_of(notice), notice.declared, notice.actual,
                     without_ages(notice.message), notice.fix);
}

Notice about_the_monitor(Verdict verdict, const std::string& message) {
  Notice notice = Notice::of({.check = kOwnCheck, .object = {.kind = "Cluster"}, .reason = message});
  notice.verdict = verdict;
  notice.type = kAboutTheMonitor;
  return notice;
}

nlohmann::json to_result(const Notice& notice, Time now) {
  const ObjectRef& object = notice.object;
  // Policy Reporter tells of each new resultID once.
  nlohmann::json properties{{"verdict", name_of(notice.verdict)},
                            {"resultID", fmt::format("{:016x}", std::hash<std::string>()(gist_of(notice)))}};
  for (const auto& [key, value] : properties_of(notice)) {
    if (!value->empty()) properties[key] = *value;
  }
  nlohmann::json resource{{"kind", object.kind}, {"name", object.name}};
  if (!object.namespace_name.empty()) resource["namespace"] = object.namespace_name;
  return {{"source", "inforce"},
          {"category", notice.area()},
          {"policy", notice.check},
          {"result", result_of(notice)},
          {"severity", notice.verdict == Verdict::kDrift ? "high" : "low"},
          {"scored", true},
          {"message", fmt::format("{}{}", notice.is_stale ? kStaleLead : "", notice.message)},
          {"resources", nlohmann::json::array({resource})},
          {"properties", properties},
          {"timestamp", {{"seconds", now.time_since_epoch().count()}, {"nanos", 0}}}};
}

Notice from_result(const Value& result) {
  const auto text_of = [](const Value& value) { return value.text.substr(0, kLongestNotice + kStaleLead.size()); };
  Notice notice{text_of(result["policy"])};
  const auto* verdict =
      std::ranges::find(kVerdicts, result["properties"]["verdict"].text, [](Verdict one) { return name_of(one); });
  if (verdict != kVerdicts.end()) notice.verdict = *verdict;
  for (const Value& resource : result["resources"].children)
    notice.object = {text_of(resource["kind"]), text_of(resource["namespace"]), text_of(resource["name"])};
  for (const auto& [key, value] : properties_of(notice)) *value = text_of(result["properties"][key]);
  notice.message = text_of(result["message"]);
  notice.is_skipped = result["result"].text == "skip";
  notice.is_stale = notice.message.starts_with(kStaleLead);
  if (notice.is_stale) notice.message.erase(0, kStaleLead.size());
  // Someone has edited it, so it must differ from what is wanted.
  if (result["result"].text != result_of(notice)) notice.message.clear();
  return notice;
}

}  // namespace

PolicyReports wanted_reports(const Notices& now, const PolicyReports& stored, const std::string& home) {
  PolicyReports wanted;
  std::map<std::string, std::size_t> left_out;
  const auto add = [&](const std::string& place, const Notice& notice) {
    std::vector<Notice>& report = wanted[place];
    if (report.size() < kMostResults) {
      report.push_back(notice);
    } else {
      ++left_out[place];
    }
  };
  if (!now.failure.empty()) add(home, about_the_monitor(Verdict::kUnknown, now.failure));
  if (now.failure.empty() && now.failed_areas.empty())
    add(home, about_the_monitor(Verdict::kInForce, "the monitor has checked each of its areas"));
  for (const Notice& notice : now.all) {
    if (notice.verdict != Verdict::kPending) add(home.empty() ? notice.object.namespace_name : home, notice);
  }
  for (const auto& [place, notices] : stored) {
    for (Notice notice : notices) {
      if (!now.is_blind_to(notice) || notice.is_skipped || notice.check == kOwnCheck) continue;
      notice.is_stale = true;
      add(place, notice);
    }
  }
  for (const auto& [place, count] : left_out)
    wanted[place].push_back(about_the_monitor(
        Verdict::kWarning, fmt::format("{} did not fit; `inforce check` lists all", count_of(count, "more finding"))));
  return wanted;
}

bool differ(const std::vector<Notice>& one, const std::vector<Notice>& other) {
  const auto sorted_gists = [](const std::vector<Notice>& notices) {
    std::vector<std::string> gists;
    std::ranges::transform(notices, std::back_inserter(gists), &gist_of);
    std::ranges::sort(gists);
    return gists;
  };
  return sorted_gists(one) != sorted_gists(other);
}

nlohmann::json report_body(const std::vector<Notice>& notices, Time now) {
  std::map<std::string, int> summary{{"pass", 0}, {"fail", 0}, {"warn", 0}, {"error", 0}, {"skip", 0}};
  nlohmann::json results = nlohmann::json::array();
  for (const Notice& notice : notices) {
    ++summary[result_of(notice)];
    results.push_back(to_result(notice, now));
  }
  return {{"results", results}, {"summary", summary}};
}

std::vector<Notice> notices_in(const Value& report) {
  const std::string& place = report["metadata"]["namespace"].text;
  std::vector<Notice> notices;
  for (const Value& result : report["results"].children) {
    if (notices.size() > kMostResults + 1) break;
    Notice& notice = notices.emplace_back(from_result(result));
    // Whoever may write in one namespace must not steer Events into another.
    if (!place.empty() && !notice.object.namespace_name.empty()) notice.object.namespace_name = place;
  }
  return notices;
}

}  // namespace inforce::monitor

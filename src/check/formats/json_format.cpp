#include <nlohmann/json.hpp>

#include "check/formats/formats.h"

#include "base/document/json_text.h"

namespace inforce {
namespace {

using Json = nlohmann::ordered_json;

// Paths and servers' messages need not be UTF-8. Escaping all but ASCII keeps them from steering a terminal.

void set_if_given(Json& json, const char* key, const std::string& text) {
  if (!text.empty()) json[key] = text;
}

Json amount(const std::optional<std::int64_t>& value) { return value ? Json(*value) : Json(); }

Json to_json(const ObjectRef& object) {
  Json json{{"kind", object.kind}};
  set_if_given(json, "namespace", object.namespace_name);
  set_if_given(json, "name", object.name);
  set_if_given(json, "container", object.container);
  set_if_given(json, "webhook", object.webhook);
  return json;
}

Json to_json(const NotChecked& gap) {
  Json json{{"check", gap.check}, {"object", to_json(gap.object)}};
  set_if_given(json, "node", gap.object.node);
  json["reason"] = gap.reason;
  set_if_given(json, "right", gap.right);
  if (gap.count > 0) json["count"] = gap.count;
  return json;
}

Json to_json(const Counts& counts) {
  return {{"inForce", counts[Verdict::kInForce]},
          {"drift", counts[Verdict::kDrift]},
          {"pending", counts[Verdict::kPending]},
          {"warning", counts[Verdict::kWarning]},
          {"unknown", counts[Verdict::kUnknown]}};
}

Json to_json(const Finding& finding) {
  Json json{{"check", finding.check},
            {"verdict", name_of(finding.verdict())},
            {"basis", name_of(finding.conclusion.evidence().basis)},
            {"object", to_json(finding.object)}};
  set_if_given(json, "node", finding.object.node);
  set_if_given(json, "workload", finding.object.workload);
  if (finding.amounts) {
    json["declared"] = amount(finding.amounts->declared);
    json["actual"] = amount(finding.amounts->actual);
    json["unit"] = name_of(finding.amounts->unit);
  }
  for (const auto& [name, value] : finding.details) json[std::string(name)] = value;
  set_if_given(json, "evidence", finding.evidence());
  if (const auto& deadline = finding.conclusion.deadline()) json["deadline"] = format_time(*deadline);
  json["reason"] = finding.reason;
  set_if_given(json, "fix", finding.fix.text());
  return json;
}

// An entry a line.
template <class Entry>
void write_list(std::string_view name, const std::vector<Entry>& entries, const Output& out) {
  out(fmt::format(",\n  \"{}\": [", name));
  std::string_view separator = "\n    ";
  for (const Entry& entry : entries) {
    out(std::exchange(separator, ",\n    "));
    out(compact_ascii(to_json(entry)));
  }
  out(entries.empty() ? "]" : "\n  ]");
}

}  // namespace

std::string to_json_text(const Finding& finding) { return compact_ascii(to_json(finding)); }

Json to_entry(const Finding& finding) { return to_json(finding); }

Json to_entry(const NotChecked& gap) { return to_json(gap); }

void write_json(const Report& report, const Output& out) {
  Json summary = to_json(report.namespaced() + report.cluster_wide());
  summary["ignored"] = report.ignored();
  const Json scopes{{"namespaced", to_json(report.namespaced())}, {"clusterWide", to_json(report.cluster_wide())}};
  Json areas = Json::array();
  for (const AreaOutcome& area : report.areas()) {
    areas.push_back({{"name", area.name}, {"status", area.status()}, {"note", area.note}});
  }
  out(
      fmt::format("{{\n  \"schema\": \"inforce.report/v1\",\n  \"verdict\": \"{}\",\n  \"summary\": {},\n"
                  "  \"scopes\": {},\n  \"areas\": {}",
                  name_of(report.verdict()), compact_ascii(summary), compact_ascii(scopes), compact_ascii(areas)));
  write_list("notChecked", report.not_checked(), out);
  write_list("findings", report.findings(), out);
  out("\n}\n");
}

}  // namespace inforce

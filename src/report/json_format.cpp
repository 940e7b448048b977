#include <nlohmann/json.hpp>

#include "report/formats.h"

namespace inforce {
namespace {

using Json = nlohmann::ordered_json;

// Paths and servers' messages need not be UTF-8. Escaping all but ASCII keeps them from steering a terminal.
std::string text_of(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

void set_if_given(Json& json, const char* key, const std::string& text) {
  if (!text.empty()) json[key] = text;
}

Json amount(const std::optional<std::int64_t>& value) { return value ? Json(*value) : Json(); }

Json to_json(const Finding& finding) {
  Json object{{"kind", finding.object.kind}};
  set_if_given(object, "namespace", finding.object.namespace_name);
  set_if_given(object, "name", finding.object.name);
  set_if_given(object, "container", finding.object.container);
  set_if_given(object, "webhook", finding.object.webhook);

  Json json{{"check", finding.check}, {"verdict", name_of(finding.verdict)}, {"object", std::move(object)}};
  set_if_given(json, "node", finding.object.node);
  set_if_given(json, "workload", finding.object.workload);
  if (finding.amounts) {
    json["declared"] = amount(finding.amounts->declared);
    json["actual"] = amount(finding.amounts->actual);
    json["unit"] = name_of(finding.amounts->unit);
  }
  for (const auto& [name, value] : finding.details) json[std::string(name)] = value;
  set_if_given(json, "evidence", finding.evidence);
  json["reason"] = finding.reason;
  set_if_given(json, "fix", finding.fix);
  return json;
}

}  // namespace

std::string to_json_text(const Finding& finding) { return text_of(to_json(finding)); }

void write_json(const Report& report, const Output& out) {
  const Json summary{
      {"inForce", report.count(Verdict::kInForce)}, {"drift", report.count(Verdict::kDrift)},
      {"pending", report.count(Verdict::kPending)}, {"warning", report.count(Verdict::kWarning)},
      {"unknown", report.count(Verdict::kUnknown)}, {"ignored", report.ignored()},
  };
  Json areas = Json::array();
  for (const AreaOutcome& area : report.areas()) {
    areas.push_back({{"name", area.name}, {"status", area.status()}, {"note", area.note}});
  }
  out(
      fmt::format("{{\n  \"schema\": \"inforce.report/v1\",\n  \"verdict\": \"{}\",\n  \"summary\": {},\n  \"areas\": "
                  "{},\n  \"findings\": [",
                  name_of(report.verdict()), text_of(summary), text_of(areas)));
  std::string_view separator = "\n    ";
  for (const Finding& finding : report.findings()) {
    out(std::exchange(separator, ",\n    "));
    out(to_json_text(finding));
  }
  out(report.findings().empty() ? "]\n}\n" : "\n  ]\n}\n");
}

}  // namespace inforce

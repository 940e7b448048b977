// inforce explain
#include <memory>
#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "check/formats/wrap.h"
#include "check/runner.h"
#include "main/commands.h"

namespace inforce::cli {
namespace {

struct ExplainFlags {
  std::string name;
  std::string format = "table";
  ClusterFlags cluster;
};

// "limits/cpu-limit" also goes by "cpu-limit", and by "limits" along with its siblings.
bool goes_by(const Check& check, std::string_view name) {
  const auto parts = split(check.id, '/');
  return name.empty() || name == check.id || name == parts.front() || name == parts.back();
}

std::string as_json(const std::vector<Check>& checks) {
  auto list = nlohmann::ordered_json::array();
  for (const Check& check : checks)
    list.push_back({{"check", check.id},
                    {"summary", check.summary},
                    {"basis", name_of(check.basis)},
                    {"blindSpot", check.blind_spot},
                    {"details", check.details}});
  return pretty(nlohmann::ordered_json{{"checks", list}});
}

std::string as_text(const std::vector<Check>& checks) {
  std::string text;
  for (const Check& check : checks) text += wrap(fmt::format("{:24}", check.id), check.summary);
  if (checks.size() > 1) return text;
  text += wrap(fmt::format("{:24}", "basis"), name_of(checks[0].basis));
  text += wrap(fmt::format("{:24}", "doesn't prove"), checks[0].blind_spot);
  for (const std::string_view paragraph : split(checks[0].details, '\n')) text += "\n" + wrap("", paragraph);
  return text;
}

Result<ExitCode> run_explain(const ExplainFlags& flags, Areas areas) {
  const Format format = TRY(parse_format(flags.format));
  auto checks = all_checks(areas);
  std::erase_if(checks, [&](const Check& check) { return !goes_by(check, flags.name); });
  if (checks.empty()) return fail("no check is named {}; `inforce explain` lists them", quote(flags.name));
  TRY(print(format == Format::kJson ? as_json(checks) : as_text(checks)));
  return ExitCode::kInForce;
}

}  // namespace

Command explain_command(Areas areas) {
  std::vector<std::string> ids;
  for (const Check& check : all_checks(areas)) ids.emplace_back(check.id);
  return {"explain", "Say what a check means, or list them all",
          [areas](Flags& flags) -> Action {
            const auto own = std::make_shared<ExplainFlags>();
            flags.text("CHECK", "", own->name, "Such as limits/memory-limit");
            flags.text("-o,--output", "FORMAT", own->format, "table or json");
            own->cluster.declare(flags);  // unused here, but an alias may put them before any command
            return [own, areas] { return run_explain(*own, areas); };
          },
          &no_rights, ids};
}

}  // namespace inforce::cli

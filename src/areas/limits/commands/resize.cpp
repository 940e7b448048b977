// inforce limits resize
#include <nlohmann/json.hpp>

#include "areas/limits/commands/commands.h"
#include "areas/limits/commands/source_flags.h"
#include "areas/limits/resize/resizer.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "check/formats/words.h"
#include "check/formats/wrap.h"

namespace inforce::cli {
namespace {

using limits::Resized;

struct ResizeFlags {
  SourceFlags sources;
  limits::ResizeOptions options;
  std::string requests;
  std::string limits;
  std::string timeout = "2m";
  std::string format = "table";
  ClusterFlags cluster;
};

std::string_view outcome_of(const Resized& result) {
  return Resized::kOutcomeNames.at(static_cast<std::size_t>(result.outcome));
}

std::string as_json(const Resized& result) {
  using Json = nlohmann::ordered_json;
  const ObjectRef& object = result.object;
  Json json{{"schema", "inforce.resize/v1"},
            {"outcome", outcome_of(result)},
            {"object",
             {{"kind", object.kind},
              {"namespace", object.namespace_name},
              {"name", object.name},
              {"container", object.container}}},
            {"stages", Json::array()},
            {"restarted", result.has_restarted},
            {"reason", result.reason}};
  if (!result.next.empty()) json["next"] = result.next;
  for (const auto& [stage, time] : result.stages)
    json["stages"].push_back({{"stage", stage}, {"seconds", std::chrono::duration<double>(time).count()}});
  json["findings"] = Json::array();
  for (const Finding& finding : result.findings) json["findings"].push_back(to_entry(finding));
  return pretty(json);
}

std::string as_text(const Resized& result) {
  std::string text = describe(result.object) + "\n";
  for (const Finding& finding : result.findings) {
    if (const auto& amounts = finding.amounts)
      text +=
          fmt::format("  {:20} {:12} declared {:13} actual {}\n", finding.check, part_of(finding),
                      format_amount(amounts->declared, amounts->unit), format_amount(amounts->actual, amounts->unit));
  }
  text += wrap(fmt::format("{}: ", outcome_of(result)),
               printable(result.reason) + (result.has_restarted ? "; the container has restarted" : ""));
  const bool is_a_command = contains(result.next, "kubectl ") || contains(result.next, "inforce ");
  return result.next.empty() ? text : text + (is_a_command ? wrap_command : wrap)("next: ", printable(result.next));
}

Result<ExitCode> run_resize(ResizeFlags& flags) {
  const Format format = TRY(parse_format(flags.format));
  limits::ResizeOptions& options = flags.options;
  options.sources = TRY(flags.sources.resolve());
  TRY(path_segment(options.sources.scope.name));
  options.timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  options.changes = TRY(in_context("--requests", limits::parse_changes("requests", flags.requests)));
  std::ranges::copy(TRY(in_context("--limits", limits::parse_changes("limits", flags.limits))),
                    std::back_inserter(options.changes));
  if (options.changes.empty()) return fail("give --requests or --limits, such as --limits cpu=2,memory=1Gi");
  const Resized result = TRY(limits::resize(options, TRY(flags.cluster.run_context())));
  TRY(print(format == Format::kJson ? as_json(result) : as_text(result)));
  if (result.outcome == Resized::Outcome::kUnknown) return ExitCode::kUnknown;
  return result.outcome == Resized::Outcome::kInForce ? ExitCode::kInForce : ExitCode::kDrift;
}

}  // namespace

Action declare_limits_resize(Flags& flags) {
  const auto own = std::make_shared<ResizeFlags>();
  own->sources.declare_one_pod(flags);
  flags.text("-c,--container", "NAME", own->options.container, "Needed if the pod has several");
  flags.text("--requests", "LIST", own->requests, "Such as cpu=1,memory=1Gi");
  flags.text("--limits", "LIST", own->limits, "Such as cpu=2,memory=none");
  flags.text("--timeout", "TIME", own->timeout, "Stop waiting after this long (2m)");
  flags.toggle("--allow-restart", own->options.allows_restart, "Even if the kubelet restarts the container for it");
  flags.toggle("--ignore-usage", own->options.ignores_usage, "Even if the new memory limit is near or below usage");
  flags.text("-o,--output", "FORMAT", own->format, "table or json");
  own->cluster.declare(flags);
  return [own] { return run_resize(*own); };
}

}  // namespace inforce::cli

// inforce admission wait, and inforce admission apply
#include <algorithm>
#include <filesystem>
#include <memory>

#include "areas/admission/barrier/barrier.h"
#include "areas/admission/barrier/witness/witness.h"
#include "areas/admission/commands/commands.h"
#include "base/async/stop_signals.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "kube/config/proxy.h"

namespace inforce::cli {
namespace {

using admission::BarrierOptions;
using admission::RuleName;

struct WaitFlags {
  bool applies = false;
  bool takes_all = false;
  std::vector<std::string> rules;
  std::vector<std::string> files;
  std::vector<std::string> witnesses;
  std::string namespace_name;
  std::string own_change;
  std::string timeout = "2m";
  std::vector<std::string> endpoints;
  std::string servers;
  std::string accept;
  std::string format = "table";
  ClusterFlags cluster;

  void declare(Flags& flags) {
    flags.texts("KIND/NAME", "", rules,
                applies ? "Prove only these of the files' rules" : "Stored rules, such as namespace/shop");
    flags.texts("-f,--filename", "FILE", files,
                applies ? "What to apply: a file, a folder or - (stdin)"
                        : "First wait until the rules in these files are stored");
    if (!applies) flags.toggle("--all", takes_all, "Every stored rule");
    flags.texts("--witness", "FILE", witnesses, "Objects that the rules must deny or change");
    flags.text("-n,--namespace", "NAME", namespace_name, "For objects that name none, and for our dry runs");
    flags.text("--changes", "FIELD", own_change, "What a mutating rule changes, where that can't be told");
    flags.text("--timeout", "TIME", timeout, "Give up after this long (2m)");
    flags.text("-o,--output", "FORMAT", format, "table or json");
    flags.heading("API servers");
    flags.texts("--endpoint", "URL", endpoints, "One server's own address; give it for each");
    flags.text("--servers", "N", servers, "How many there are");
    flags.text("--accept", "sampled", accept, "Exit 0 even if they could not all be identified");
    cluster.declare(flags);
  }
};

Result<RuleName> parse_rule_name(const std::string& text) {
  const auto parts = split(text, '/');
  const auto kind = admission::parse_rule_kind(parts.front());
  if (kind && is_policy(*kind))
    return fail("a policy is in force through a binding: name that, as {}",
                RuleName{binding_kind(*kind), "NAME"}.text());
  if (!kind || parts.size() != 2) {
    return fail(
        "expected KIND/NAME, found {}; KIND is validatingwebhookconfiguration, mutatingwebhookconfiguration, "
        "validatingadmissionpolicybinding, mutatingadmissionpolicybinding, namespace, resourcequota or limitrange",
        quote(text));
  }
  TRY(path_segment(parts.back()));
  return RuleName{*kind, std::string(parts.back())};
}

// As with kubectl, they are not read. Here that would leave rules unproved.
void warn_of_subfolders(const std::vector<std::string>& paths, const admission::Tell& tell) {
  for (const std::string& path : paths) {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
      if (entry.is_directory(error) && !entry.path().filename().string().starts_with('.'))
        tell(fmt::format("warning: the folder {} is passed over; give it its own -f if it holds rules",
                         entry.path().string()));
    }
  }
}

Result<BarrierOptions> read_options(const WaitFlags& flags) {
  BarrierOptions options{.selection = {.takes_all = flags.takes_all},
                         .applies = flags.applies,
                         .namespace_flag = flags.namespace_name,
                         .own_change = flags.own_change};
  if (flags.files.empty() && flags.applies) return fail("give the rules to apply with -f");
  const bool names_rules = !flags.files.empty() || !flags.rules.empty();
  if (!names_rules && !flags.takes_all)
    return fail("name the rules as KIND/NAME, give their files with -f, or give --all");
  if (names_rules && flags.takes_all) return fail("--all takes neither KIND/NAME nor -f");
  if (!flags.accept.empty() && flags.accept != "sampled")
    return fail("--accept: expected sampled, found {}", quote(flags.accept));
  if (is_among("-", flags.witnesses) && is_among("-", flags.files))
    return fail("only one of -f and --witness can be standard input");
  options.timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  if (options.timeout == Duration(0)) return fail("--timeout: must be more than zero");
  if (!flags.servers.empty()) options.servers = TRY(parse_count("--servers", flags.servers, 1, 100));
  admission::Selection& selection = options.selection;
  for (const std::string& text : flags.rules) {
    const RuleName rule = TRY(parse_rule_name(text));
    if (std::ranges::find(selection.rules, rule) == selection.rules.end()) selection.rules.push_back(rule);
  }
  if (!flags.files.empty()) selection.declared = TRY(read_manifests(flags.files));
  if (!flags.witnesses.empty()) options.witnesses = TRY(admission::read_witnesses(flags.witnesses, selection.declared));
  options.tell = [](const std::string& line) { print_to_stderr(printable(line) + "\n"); };
  warn_of_subfolders(flags.files, options.tell);
  return options;
}

Result<Endpoint> parse_endpoint(const Client& client, const std::string& text) {
  const Url url = TRY(in_context("--endpoint", Url::parse(text, "https")));
  if (url.scheme != "https") return fail("--endpoint: must be an https URL, since the credentials go there");
  return at_address(client.config().endpoint, url);
}

Result<ExitCode> run_wait(WaitFlags& flags) {
  const Format format = TRY(parse_format(flags.format));
  BarrierOptions options = TRY(read_options(flags));
  Client& client = *TRY(TRY(flags.cluster.run_context()).connect());
  for (const std::string& text : flags.endpoints) options.endpoints.push_back(TRY(parse_endpoint(client, text)));
  options.selection.default_namespace = client.namespace_for(flags.namespace_name);
  for (RuleName& rule : options.selection.rules) {
    if (is_namespaced(rule.kind)) rule.namespace_name = options.selection.default_namespace;
  }

  const StopSignals signals(client.loop());
  auto result = admission::run_barrier(client, options);
  if (StopSignals::caught() != 0) die_of(StopSignals::caught());
  if (!result && client.loop().is_interrupted())
    return fail("timed out before the proof began, waiting for {}", client.config().endpoint.server.text());
  const admission::Outcome outcome = TRY(std::move(result));
  TRY(print(format == Format::kJson ? to_json(outcome) : to_text(outcome)));
  if (!outcome.guarantee) {
    // For a pipeline that keeps the JSON to itself.
    for (const std::string& reason : format == Format::kJson ? outcome.reasons : std::vector<std::string>())
      options.tell(reason);
    return ExitCode::kDrift;
  }
  return outcome.verdict() == Verdict::kInForce || !flags.accept.empty() ? ExitCode::kInForce : ExitCode::kUnknown;
}

Action declare_barrier(Flags& flags, bool applies) {
  const auto own = std::make_shared<WaitFlags>();
  own->applies = applies;
  own->declare(flags);
  return [own] { return run_wait(*own); };
}

}  // namespace

Action declare_admission_wait(Flags& flags) { return declare_barrier(flags, false); }

Action declare_admission_apply(Flags& flags) { return declare_barrier(flags, true); }

}  // namespace inforce::cli

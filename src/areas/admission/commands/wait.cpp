// inforce admission wait, and inforce admission apply
#include <memory>

#include "areas/admission/barrier/barrier.h"
#include "areas/admission/barrier/probes/witness.h"
#include "areas/admission/commands/commands.h"
#include "base/async/stop_signals.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "kube/config/proxy.h"

namespace inforce::cli {
namespace {

using admission::BarrierOptions;
using admission::RuleKind;
using admission::RuleName;

struct WaitFlags {
  bool applies = false;
  std::string rule;
  std::vector<std::string> files;
  std::string witness;
  std::string namespace_name;
  std::string own_change;
  std::string timeout = "2m";
  std::vector<std::string> endpoints;
  std::string servers;
  std::string accept;
  std::string format = "table";
  ClusterFlags cluster;

  void declare(Flags& flags) {
    flags.text("KIND/NAME", "", rule,
               applies ? "The rule, if the files hold several" : "A webhook configuration, or a policy's binding");
    flags.texts("-f,--filename", "FILE", files,
                applies ? "The rule to apply: a file, a folder or - (stdin)"
                        : "First wait until the rule in this file is stored");
    flags.text("--witness", "FILE", witness, "An object that the rule must deny or change", true);
    flags.text("-n,--namespace", "NAME", namespace_name, "For objects that name no namespace");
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
  if (kind == RuleKind::kPolicy)
    return fail("a policy is in force through a binding: name that, as validatingadmissionpolicybinding/NAME");
  if (!kind || parts.size() != 2) {
    return fail(
        "expected KIND/NAME, found {}; KIND is validatingwebhookconfiguration, mutatingwebhookconfiguration or "
        "validatingadmissionpolicybinding",
        quote(text));
  }
  TRY(path_segment(parts.back()));
  return RuleName{*kind, std::string(parts.back())};
}

Result<BarrierOptions> read_options(const WaitFlags& flags) {
  BarrierOptions options{
      .applies = flags.applies, .namespace_flag = flags.namespace_name, .own_change = flags.own_change};
  if (flags.files.empty() && flags.applies) return fail("give the rule to apply with -f");
  if (flags.files.empty() && flags.rule.empty()) return fail("name the rule as KIND/NAME, or give its file with -f");
  if (!flags.accept.empty() && flags.accept != "sampled")
    return fail("--accept: expected sampled, found {}", quote(flags.accept));
  if (flags.witness == "-" && is_among("-", flags.files))
    return fail("only one of -f and --witness can be standard input");
  options.timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  if (options.timeout == Duration(0)) return fail("--timeout: must be more than zero");
  if (!flags.servers.empty()) options.servers = TRY(parse_count("--servers", flags.servers, 1, 100));
  if (!flags.rule.empty()) options.rule = TRY(parse_rule_name(flags.rule));
  if (!flags.files.empty()) options.declared = TRY(read_manifests(flags.files));
  options.witness = TRY(admission::read_witness(flags.witness));
  options.tell = [](const std::string& line) { print_to_stderr(printable(line) + "\n"); };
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

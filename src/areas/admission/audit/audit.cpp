#include "areas/admission/audit/audit.h"

#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/audit/bypass.h"
#include "areas/admission/audit/deniers.h"
#include "areas/admission/audit/fail_open.h"
#include "areas/admission/checks.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

Result<ApiResource> find_resource(Client& client, const Discovery& discovery, const std::string& name) {
  const ApiResource* resource = contains(name, "/") ? nullptr : discovery.find(name);
  if (resource == nullptr) {
    const auto& failed = discovery.failed;
    return fail("the cluster serves no resource named {}{}", quote(name),
                failed.empty() ? "" : fmt::format(", unless in {}, which can't be discovered", failed.begin()->first));
  }
  if (!is_among("list", resource->verbs)) return fail("{} are not stored, so there are none to audit", resource->name);
  TRY(check_takes_dry_runs(client, *resource));
  return *resource;
}

// A namespace that is misspelt would pass for an empty one.
Status check_namespace_exists(Client& client, const std::string& name) {
  TRY(path_segment(name));
  const auto reply = labels_of_namespace(client, name);
  if (!reply && reply.error().is_not_found()) return fail("no namespace is named {}", quote(name));
  return {};
}

class Audit {
 public:
  Audit(Client& client, RuleApi api, const RunContext& context, Report& report)
      : client_(client), api_(std::move(api)), context_(context), report_(report), user_(who_am_i(client)) {}

  std::string run(const ReplayOptions& options) {
    const ApiResource& resource = options.resource;
    Deniers deniers(client_, api_, resource);
    const FailOpenGuard guard(client_, api_);
    std::size_t count = 0;
    std::set<std::string> namespaces;
    Report passed = report_.empty_part();
    const auto replayed = replay(client_, options, [&](Replayed result) {
      context_.progress.show(fmt::format("audited {} {}", ++count, resource.name));
      namespaces.insert(result.object.namespace_name);
      const bool is_new = result.is_new;
      const bool is_whole = !result.has_ephemeral_containers;
      const Denier denier = result.refusal && is_denial(*result.refusal) ? deniers.behind(result) : Denier{};
      Finding finding = judge_replayed(std::move(result), denier, user_);
      if (is_new && finding.verdict() != Verdict::kInForce && !report_.ignores().covers(finding)) announce(finding);
      if (finding.verdict() != Verdict::kInForce) {
        report_.add(std::move(finding));
      } else if (is_whole) {
        passed.add(std::move(finding));
      } else {
        report_.skip({kBypassed,
                      "it has ephemeral containers, which a dry-run create can't carry; no rule denies the rest of it",
                      "", std::move(finding.object)});
      }
    });
    if (!replayed) {
      const std::string& namespace_name = options.namespace_name;
      report_.add({.check = kAccess,
                   .object = {.kind = namespace_name.empty() ? "Cluster" : "Namespace", .name = namespace_name},
                   .reason = fmt::format("not all {} were audited: {}", resource.name, replayed.error().message)});
    }
    client_.loop().set_interrupted(false);
    // Having passed proves nothing if a rule may not have been heard.
    if (count > 0 && guard.close(resource, options.namespace_name, namespaces, report_))
      report_.absorb(std::move(passed));
    has_any_ = has_any_ || count > 0 || !replayed;
    return fmt::format("{} {}", count, count == 1 ? lowercase(resource.kind) : resource.name);
  }

  [[nodiscard]] const std::string& user() const { return user_; }
  [[nodiscard]] bool has_any() const { return has_any_; }

 private:
  void announce(const Finding& finding) const {
    const ObjectRef& object = finding.object;
    context_.notify(name_of(finding.verdict()),
                    fmt::format("{} {}{}{}: {}", object.kind, object.namespace_name,
                                object.namespace_name.empty() ? "" : "/", object.name, finding.reason));
  }

  Client& client_;
  RuleApi api_;
  const RunContext& context_;
  Report& report_;
  std::string user_;
  bool has_any_ = false;
};

}  // namespace

Result<AreaOutcome> audit(const AuditOptions& options, const RunContext& context, Report& report) {
  Client& client = *TRY(context.connect());
  const Discovery discovery = TRY(discover(client));
  std::vector<ApiResource> resources;
  for (const std::string& name : options.resources) {
    ApiResource resource = TRY(find_resource(client, discovery, name));
    if (std::ranges::none_of(resources, [&](const ApiResource& other) {
          return other.name == resource.name && other.group == resource.group;
        }))
      resources.push_back(std::move(resource));
  }
  if (options.watch && resources.size() > 1) return fail("--watch takes one resource");
  const bool has_namespaces = std::ranges::any_of(resources, &ApiResource::is_namespaced);
  const std::string namespace_name =
      client.namespace_for(options.namespace_name, options.all_namespaces || !has_namespaces);
  if (!namespace_name.empty()) TRY(check_namespace_exists(client, namespace_name));
  report.set_namespace(namespace_name);

  Audit audit(client, TRY(RuleApi::discover(client)), context, report);
  std::vector<std::string> notes;
  notes.reserve(resources.size());
  for (const ApiResource& resource : resources)
    notes.push_back(audit.run({resource, resource.is_namespaced ? namespace_name : "", options.selector, options.rate,
                               options.concurrency, options.watch,
                               resource.group.empty() && resource.name == "pods" ? options.shared_pods : nullptr}));
  const std::string scope = !has_namespaces          ? ""
                            : namespace_name.empty() ? " in all namespaces"
                                                     : " in namespace " + namespace_name;
  return AreaOutcome{"admission", audit.has_any(),
                     fmt::format("audited{}, as {}: {}", scope, audit.user(), fmt::join(notes, ", "))};
}

}  // namespace inforce::admission

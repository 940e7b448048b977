#include "areas/admission/barrier/release/namespace_labels.h"

#include <algorithm>
#include <set>

#include "areas/admission/barrier/release/additions.h"
#include "areas/admission/barrier/release/declared.h"
#include "areas/admission/rules/built_in.h"

namespace inforce::admission {
namespace {

std::set<std::string> keys_that_matter(const std::vector<Manifest>& manifests, const Manifest& declared) {
  std::set<std::string> keys;
  if (declares_pod_security(declared.object)) keys.insert(fmt::format("{}enforce-version", kPodSecurityPrefix));
  const auto add = [&](const Match& match) {
    for (const Selector::Requirement& requirement : match.namespaces.requirements()) keys.insert(requirement.key);
  };
  for (const Manifest& manifest : manifests) {
    const auto kind = rule_kind_of(manifest);
    if (!kind) continue;
    const Rule rule = Rule::read(*kind, manifest.object);
    add(rule.match);
    for (const Webhook& webhook : rule.webhooks) add(webhook.match);
  }
  keys.erase("kubernetes.io/metadata.name");
  return keys;
}

}  // namespace

ExtraLabels extra_labels(const std::vector<Manifest>& manifests, const Manifest& declared, const Value& stored) {
  ExtraLabels extra;
  for (const std::string& key : keys_that_matter(manifests, declared)) {
    const Value& label = stored["metadata"]["labels"][key];
    if (!label.is_set() || declared.object["metadata"]["labels"][key].is_set()) continue;
    const bool is_from_a_file =
        std::ranges::any_of(stored["metadata"]["managedFields"].children, [&](const Value& entry) {
          return entry["fieldsV1"]["f:metadata"]["f:labels"]["f:" + key].is_set() &&
                 applies_files(entry["manager"].text);
        });
    if (!is_from_a_file) {
      extra.additions.push_back(
          fmt::format("it has the label {}={}, which its file lacks, and which a rule goes by", key, label.text));
    } else if (extra.left_over.empty()) {
      extra.left_over = fmt::format("{}: the label {} is in the stored object, from an earlier file, but not here",
                                    declared.where(), key);
    }
  }
  return extra;
}

}  // namespace inforce::admission

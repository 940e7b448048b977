#include "areas/gc/resources/declared.h"

#include <filesystem>
#include <set>

#include "base/text.h"
#include "kube/api/manifests.h"

namespace inforce::gc {
namespace {

bool begins_with_an_object(const std::string& text) {
  std::optional<bool> is_an_object;
  TextReader input = TextReader::from_memory("", text);
  // A fault is for the reader that follows to name.
  std::ignore = read_documents(input, {.on_document = [&](Value&& document) -> Status {
                                 if (!is_an_object)
                                   is_an_object = document["kind"].is_set() && !document["configId"].is_set();
                                 return {};
                               }});
  return is_an_object.value_or(false);
}

// Each team may have a folder of its own.
Result<std::set<std::string>> manifests_below(const std::string& folder) {
  namespace fs = std::filesystem;
  std::set<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (is_among(entry->path().extension().string(), {".json", ".yaml", ".yml"})) {
      files.insert(entry->path());
    }
  }
  if (error) return fail("{}: {}", folder, lowercase(error.message()));
  return files;
}

Status add_resources(TextReader input, std::vector<PolicyResource>& resources) {
  return for_each_object(input, [&](std::string_view kind, const Value& object) -> Status {
    for (const Resource& resource : {kClusterRetentionPolicies, kRetentionPolicies}) {
      if (kind == resource.kind)
        resources.push_back(TRY(PolicyResource::read_declared(input.name(), resource, object)));
    }
    const bool is_a_slip = object["apiVersion"].text.starts_with("inforce.dev/") &&
                           object["spec"]["retention"].is_set() && kind != kClusterRetentionPolicies.kind &&
                           kind != kRetentionPolicies.kind;
    if (is_a_slip)
      return Field(input.name(), object)["kind"].error("must be ClusterRetentionPolicy or RetentionPolicy");
    return {};
  });
}

}  // namespace

Result<const Policy*> Declared::policy_file() const {
  if (!policy)
    return fail(
        "--policy: this takes a policy file; retention resources are carried out by `inforce controller --controllers "
        "retention`");
  return &*policy;
}

Result<Declared> read_declared(const std::string& path, const std::string& shown_name) {
  const std::string& name = shown_name.empty() ? path : shown_name;
  Declared declared;
  if (std::error_code is_no_folder; std::filesystem::is_directory(path, is_no_folder)) {
    for (const std::string& file : TRY(manifests_below(path)))
      TRY(add_resources(TRY(TextReader::open(file)), declared.resources));
  } else if (std::string text = TRY(read_policy_text(path, name)); begins_with_an_object(text)) {
    TRY(add_resources(TextReader::from_memory(name, std::move(text)), declared.resources));
  } else {
    return Declared{TRY(parse_policy(name, std::move(text)))};
  }
  if (declared.resources.empty()) return fail("{}: holds no ClusterRetentionPolicy and no RetentionPolicy", name);
  return declared;
}

Status place_in(const std::string& namespace_name, std::vector<PolicyResource>& resources) {
  std::set<std::string> ids;
  for (PolicyResource& policy : resources) {
    if (policy.is_of_a_team && policy.meta.namespace_name.empty()) policy.meta.namespace_name = namespace_name;
    if (!ids.insert(policy.id()).second) return fail("--policy: {} is declared twice", policy.title());
  }
  return {};
}

}  // namespace inforce::gc

#include "admission/apply.h"

#include <algorithm>

#include "admission/as_new.h"
#include "admission/declared.h"
#include "base/text.h"
#include "client/objects.h"
#include "client/placement.h"

namespace inforce::admission {
namespace {

constexpr int kMostConflicts = 5;

void unquote_number(Node& holder, std::string_view key) {
  const auto number = parse_integer(holder[key].text);
  if (number && holder[key].kind == Node::Kind::kString) holder.set_number(key, *number);
}

void complete_webhook(Node& webhook, const Node& stored_webhooks) {
  if (webhook["clientConfig"].kind != Node::Kind::kMap) return;  // the server will say what is wrong
  unquote_number(webhook, "timeoutSeconds");
  const std::string name = webhook["name"].text;
  Node& config = webhook.ensure("clientConfig");
  if (config["service"].kind == Node::Kind::kMap) unquote_number(config.ensure("service"), "port");
  for (const Node& stored : stored_webhooks.children) {
    const Node& injected = stored["clientConfig"]["caBundle"];
    if (stored["name"].text == name && injected.is_set() && is_left_open(config["caBundle"]))
      config.set("caBundle", injected);
  }
}

// With the stored resourceVersion, so that it fails if the rule has changed meanwhile.
std::string replacing_patch(const Node& object, RuleKind kind, const Node& stored) {
  std::string patch;
  const auto add = [&](std::string_view path, const Node& value) {
    patch +=
        fmt::format(R"({}{{"op":"add","path":"/{}","value":{}}})", patch.empty() ? "[" : ",", path, to_json(value));
  };
  add("metadata/resourceVersion", stored["metadata"]["resourceVersion"]);
  add(body_field(kind), object[body_field(kind)]);
  for (const char* field : {"labels", "annotations"}) {
    Node merged = stored["metadata"][field];
    for (const Node& entry : object["metadata"][field].children) merged.set(entry.key, entry);
    add(fmt::format("metadata/{}", field), merged);
  }
  return patch + "]";
}

class Applier {
 public:
  Applier(Client& client, const Manifest& manifest, Placement placement)
      : client_(client), manifest_(manifest), placement_(std::move(placement)) {}

  // Returns what became of the object, in kubectl's word.
  ApiResult<std::string_view> write(bool is_dry_run) {
    const std::string path = placement_.collection + "/" + TRY(as_api_result(path_segment(name_of(manifest_.object))));
    const auto stored = get_object(client_, path);
    if (!stored && !stored.error().is_not_found()) return tl::unexpected(stored.error());
    Request request = request_for(path, stored ? &*stored : nullptr);
    request.target += is_dry_run ? "&dryRun=All" : "";
    const Node written = TRY(to_object(client_.fetch(std::move(request))));
    // Servers before 1.25 drop unknown fields in silence.
    const std::string lost = is_dry_run && rule_kind_of(manifest_) ? first_difference(manifest_, written) : "";
    if (contains(lost, "is not in the stored object"))
      return tl::unexpected(ApiError{{"the server would drop a field: " + lost}});
    if (!stored) return "created";
    return version_of(written) == version_of(*stored) ? "unchanged" : "configured";
  }

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }

 private:
  Request request_for(const std::string& path, const Node* stored) const {
    constexpr std::string_view kOptions = "?fieldManager=inforce&fieldValidation=Strict";
    Node object = manifest_.object;
    drop_server_set_fields(object);
    const auto kind = rule_kind_of(manifest_);
    if (!kind)
      return {.method = "PATCH",
              .target = fmt::format("{}{}&force=true", path, kOptions),
              .body = to_json(object),
              .content_type = "application/apply-patch+yaml",
              .is_repeatable = true};
    const Node none;
    if (object["webhooks"].kind == Node::Kind::kList) {
      for (Node& webhook : object.ensure("webhooks").children)
        complete_webhook(webhook, stored != nullptr ? (*stored)["webhooks"] : none);
    }
    if (stored == nullptr)
      return {.method = "POST", .target = placement_.collection + std::string(kOptions), .body = to_json(object)};
    return {.method = "PATCH",
            .target = path + std::string(kOptions),
            .body = replacing_patch(object, *kind, *stored),
            .content_type = "application/json-patch+json"};
  }

  Client& client_;
  const Manifest& manifest_;
  Placement placement_;
};

Result<std::string_view> write_despite_conflicts(Applier& applier, bool is_dry_run) {
  auto outcome = applier.write(is_dry_run);
  for (int tries = 1; !outcome && outcome.error().is_conflict() && tries < kMostConflicts; ++tries)
    outcome = applier.write(is_dry_run);
  // Its namespace may be among the objects, and so not exist yet.
  if (is_dry_run && !outcome && outcome.error().detail.starts_with("namespaces \"")) return "";
  return TRY(in_context(applier.manifest().where(), std::move(outcome)));
}

}  // namespace

Status apply(Client& client, std::vector<Manifest> manifests, const std::string& namespace_flag,
             const std::function<void(const std::string&)>& tell) {
  std::ranges::stable_partition(manifests, [](const Manifest& manifest) { return manifest.kind() == "Namespace"; });
  std::vector<Applier> appliers;
  // A binding that is stored before its policy or its parameters would deny everything for a moment.
  for (const auto turn : {std::optional<RuleKind>(),
                          {RuleKind::kPolicy},
                          {RuleKind::kBinding},
                          {RuleKind::kMutating},
                          {RuleKind::kValidating}}) {
    for (const Manifest& manifest : manifests) {
      if (rule_kind_of(manifest) != turn) continue;
      if (manifest.api_version().starts_with("kustomize.config.k8s.io/"))
        return fail("{}: a kustomization must be built first: kubectl kustomize DIR | inforce admission apply -f -",
                    manifest.where());
      TRY(manifest.root()["metadata"]["name"].required_text());
      if (turn) TRY(manifest.root().allow_only({"apiVersion", "kind", "metadata", body_field(*turn), "status"}));
      appliers.emplace_back(client, manifest, TRY(place(client, manifest, namespace_flag)));
    }
  }
  for (Applier& applier : appliers) TRY(write_despite_conflicts(applier, true));
  for (Applier& applier : appliers) {
    const Manifest& manifest = applier.manifest();
    tell(fmt::format("{}/{} {}", lowercase(manifest.kind()), name_of(manifest.object),
                     TRY(write_despite_conflicts(applier, false))));
  }
  return {};
}

}  // namespace inforce::admission

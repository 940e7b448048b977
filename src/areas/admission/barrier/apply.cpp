#include "areas/admission/barrier/apply.h"

#include <algorithm>

#include "areas/admission/barrier/declared.h"
#include "areas/admission/dry_run/as_new.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"
#include "kube/client/placement.h"

namespace inforce::admission {
namespace {

constexpr int kMostConflicts = 5;

void unquote_number(Value& holder, std::string_view key) {
  const auto number = parse_integer(holder[key].text);
  if (number && holder[key].kind == Value::Kind::kString) holder.set_number(key, *number);
}

void complete_webhook(Value& webhook, const Value& stored_webhooks) {
  if (webhook["clientConfig"].kind != Value::Kind::kMap) return;  // the server will say what is wrong
  unquote_number(webhook, "timeoutSeconds");
  const std::string name = webhook["name"].text;
  Value& config = webhook.ensure("clientConfig");
  if (config["service"].kind == Value::Kind::kMap) unquote_number(config.ensure("service"), "port");
  for (const Value& stored : stored_webhooks.children) {
    const Value& injected = stored["clientConfig"]["caBundle"];
    if (stored["name"].text == name && injected.is_set() && is_left_open(config["caBundle"]))
      config.set("caBundle", injected);
  }
}

// With the stored resourceVersion, so that it fails if the rule has changed meanwhile.
std::string replacing_patch(const Value& object, RuleKind kind, const Value& stored) {
  std::string patch;
  const auto add = [&](std::string_view path, const Value& value) {
    patch +=
        fmt::format(R"({}{{"op":"add","path":"/{}","value":{}}})", patch.empty() ? "[" : ",", path, to_json(value));
  };
  add("metadata/resourceVersion", stored["metadata"]["resourceVersion"]);
  add(body_field(kind), object[body_field(kind)]);
  for (const char* field : {"labels", "annotations"}) {
    Value merged = stored["metadata"][field];
    for (const Value& entry : object["metadata"][field].children) merged.set(entry.key, entry);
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
    TRY(as_api_result(path_segment(name_of(manifest_.object))));
    const auto stored = Api<>(client_, placement_.collection).get(name_of(manifest_.object));
    if (!stored && !stored.error().is_not_found()) return tl::unexpected(stored.error());
    const Value written = TRY(fetch_object(client_, request_for(stored ? &*stored : nullptr, is_dry_run)));
    // Servers before 1.25 drop unknown fields in silence.
    const std::string lost = is_dry_run && rule_kind_of(manifest_) ? dropped_field(manifest_, written) : "";
    if (!lost.empty()) return tl::unexpected(ApiError{{"the server would drop a field: " + lost}});
    if (!stored) return "created";
    return version_of(written) == version_of(*stored) ? "unchanged" : "configured";
  }

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }

 private:
  Request request_for(const Value* stored, bool is_dry_run) const {
    const Collection& collection = placement_.collection;
    RequestOptions options{.field_manager = kFieldManager, .is_dry_run = is_dry_run, .is_strict = true};
    Value object = manifest_.object;
    drop_server_set_fields(object);
    const auto kind = rule_kind_of(manifest_);
    if (!kind) {
      options.is_repeatable = true;
      return collection.patch(name_of(object), PatchType::kApply, to_json(object), options);
    }
    const Value none;
    if (object["webhooks"].kind == Value::Kind::kList) {
      for (Value& webhook : object.ensure("webhooks").children)
        complete_webhook(webhook, stored != nullptr ? (*stored)["webhooks"] : none);
    }
    if (stored == nullptr) return collection.create(to_json(object), options);
    return collection.patch(name_of(object), PatchType::kJson, replacing_patch(object, *kind, *stored), options);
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

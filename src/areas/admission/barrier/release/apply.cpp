#include "areas/admission/barrier/release/apply.h"

#include <algorithm>

#include "areas/admission/barrier/release/additions.h"
#include "areas/admission/barrier/release/declared.h"
#include "areas/admission/barrier/release/namespace_labels.h"
#include "areas/admission/dry_run/as_new.h"
#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/dry_run/refusal.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"
#include "kube/client/placement.h"

namespace inforce::admission {
namespace {

constexpr int kMostConflicts = 5;
constexpr Duration kDiscoveryPause{50};
constexpr int kQuietDiscoveries = 20;

void unquote_number(Value& holder, std::string_view key) {
  const auto number = parse_integer(holder[key].text);
  if (number && holder[key].kind == Value::Kind::kString) holder.set_number(key, *number);
}

void complete_webhook(Value& webhook, const Value& stored) {
  if (webhook["clientConfig"].kind != Value::Kind::kMap) return;  // the server will say what is wrong
  unquote_number(webhook, "timeoutSeconds");
  const Value& injected = webhook_named(stored, webhook["name"].text)["clientConfig"]["caBundle"];
  Value& config = webhook.ensure("clientConfig");
  if (config["service"].kind == Value::Kind::kMap) unquote_number(config.ensure("service"), "port");
  if (injected.is_set() && is_left_open(config["caBundle"])) config.set("caBundle", injected);
}

// With the stored resourceVersion, so that it fails if the rule has changed meanwhile. A quota's moves with every pod.
std::string replacing_patch(const Value& object, RuleKind kind, const Value& stored) {
  std::string patch;
  const auto add = [&](std::string_view path, const Value& value) {
    patch +=
        fmt::format(R"({}{{"op":"add","path":"/{}","value":{}}})", patch.empty() ? "[" : ",", path, to_json(value));
  };
  if (kind != RuleKind::kQuota) add("metadata/resourceVersion", stored["metadata"]["resourceVersion"]);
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
  Applier(Client& client, const std::vector<Manifest>& all, const Manifest& manifest, Placement placement)
      : client_(client), all_(all), manifest_(manifest), placement_(std::move(placement)) {}

  // Returns what became of the object, in kubectl's word.
  ApiResult<std::string_view> write(bool is_dry_run) {
    TRY(as_api_result(path_segment(name_of(manifest_.object))));
    const auto stored = Api<>(client_, placement_.collection).get(name_of(manifest_.object));
    if (!stored && !stored.error().is_not_found()) return tl::unexpected(stored.error());
    const Value written = TRY(fetch_object(client_, request_for(stored ? &*stored : nullptr, is_dry_run)));
    // Servers before 1.25 drop unknown fields in silence.
    const std::string lost =
        is_dry_run && rule_kind_of(manifest_)
            ? dropped_field({manifest_.file, with_additions(manifest_.object, written).object}, written)
            : "";
    if (!lost.empty()) return tl::unexpected(ApiError{{"the server would drop a field: " + lost}});
    // Another chart may need that label, so it is for the user to take it off.
    if (is_dry_run && manifest_.kind() == "Namespace") {
      if (const std::string left = extra_labels(all_, manifest_, written).left_over; !left.empty())
        return tl::unexpected(ApiError{{"another tool manages a label; take it off, or add it to the file: " + left}});
    }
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
    const auto name = rule_name_of(manifest_, "");
    if (!name || name->kind == RuleKind::kNamespace) {
      options.is_repeatable = true;
      return collection.patch(name_of(object), PatchType::kApply, to_json(object), options);
    }
    const Value none;
    if (object["webhooks"].kind == Value::Kind::kList) {
      for (Value& webhook : object.ensure("webhooks").children)
        complete_webhook(webhook, stored != nullptr ? *stored : none);
      if (stored != nullptr) object = with_additions(std::move(object), *stored).object;
      record_as_applied(object, manifest_.object);
    }
    if (stored == nullptr) return collection.create(to_json(object), options);
    return collection.patch(name_of(object), PatchType::kJson, replacing_patch(object, name->kind, *stored), options);
  }

  Client& client_;
  const std::vector<Manifest>& all_;
  const Manifest& manifest_;
  Placement placement_;
};

// "" for a dry run in a namespace that may be among the objects, and so not exist yet.
Result<std::string_view> write_despite_conflicts(Applier& applier, bool is_dry_run, bool may_lack_namespace = false) {
  auto outcome = applier.write(is_dry_run);
  for (int tries = 1; !outcome && outcome.error().is_conflict() && tries < kMostConflicts; ++tries)
    outcome = applier.write(is_dry_run);
  if (may_lack_namespace && !outcome && outcome.error().detail.starts_with("namespaces \"")) return "";
  return TRY(in_context(applier.manifest().where(), std::move(outcome)));
}

bool is_definition(const Manifest& manifest) { return manifest.kind() == resources::kCustomResourceDefinitions.kind; }

// In the order in which they are stored. A binding that came before its policy or its parameters would deny everything
// for a moment.
enum class Turn { kGround, kBounds, kOthers, kPolicies, kBindings, kWebhooks };

Turn turn_of(const Manifest& manifest) {
  const auto name = rule_name_of(manifest, "");
  if (!name) return is_definition(manifest) ? Turn::kGround : Turn::kOthers;
  if (is_built_in(name->kind)) return name->kind == RuleKind::kNamespace ? Turn::kGround : Turn::kBounds;
  if (has_webhooks(name->kind)) return Turn::kWebhooks;
  return is_policy(name->kind) ? Turn::kPolicies : Turn::kBindings;
}

Status check_form(const Manifest& manifest) {
  if (manifest.api_version().starts_with("kustomize.config.k8s.io/"))
    return fail("{}: a kustomization must be built first: kubectl kustomize DIR | inforce admission apply -f -",
                manifest.where());
  TRY(manifest.root()["metadata"]["name"].required_text());
  if (const auto kind = rule_kind_of(manifest))
    TRY(manifest.root().allow_only({"apiVersion", "kind", "metadata", body_field(*kind), "status"}));
  return {};
}

struct Planned {
  const Manifest* manifest;
  Turn turn;
  std::optional<Applier> applier;  // once its dry run has passed
};

Status try_out(Planned& planned, Client& client, const std::vector<Manifest>& all, const std::string& namespace_flag,
               bool may_lack_namespace) {
  Applier applier(client, all, *planned.manifest, TRY(place(client, *planned.manifest, namespace_flag)));
  if (!TRY(write_despite_conflicts(applier, true, may_lack_namespace)).empty())
    planned.applier.emplace(std::move(applier));
  return {};
}

Status store(Applier& applier, const Tell& tell) {
  const Manifest& manifest = applier.manifest();
  tell(fmt::format("{}/{} {}", lowercase(manifest.kind()), name_of(manifest.object),
                   TRY(write_despite_conflicts(applier, false))));
  return {};
}

}  // namespace

bool is_defined_in(const std::vector<Manifest>& manifests, const Manifest& manifest) {
  return std::ranges::any_of(manifests, [&](const Manifest& other) {
    const Value& spec = other.object["spec"];
    return is_definition(other) && spec["names"]["kind"].text == manifest.kind() &&
           manifest.api_version().starts_with(spec["group"].text + "/");
  });
}

void warn_of_denied_objects(Client& client, const std::vector<Manifest>& manifests, const std::string& namespace_flag,
                            const Tell& tell) {
  for (const Manifest& manifest : manifests) {
    if (turn_of(manifest) != Turn::kOthers) continue;
    const auto placement = place(client, manifest, namespace_flag);
    if (!placement || !check_takes_dry_runs(client, placement->resource)) continue;
    const auto refusal = refusal_in(client.fetch(dry_run(placement->collection, manifest.object)));
    if (refusal && refusal->is_denial())
      tell(fmt::format("warning: {}: this was stored before the rules, and now {}", manifest.where(),
                       refusal->describe()));
  }
}

void wait_until_served(Client& client, const Manifest& manifest, const Tell& tell) {
  for (int tries = 0;; ++tries) {
    const auto found = discover_kind(client, manifest.api_version(), manifest.kind());
    if (found || !found.error().is_not_found() || !client.loop().run_for(kDiscoveryPause)) return;
    if (tries == kQuietDiscoveries)
      tell(fmt::format("{}: waiting for the cluster to serve {} in {}", manifest.where(), manifest.kind(),
                       manifest.api_version()));
  }
}

Status apply(Client& client, const std::vector<Manifest>& manifests, const std::string& namespace_flag,
             const Tell& tell, const std::function<Status()>& before_the_rest) {
  std::vector<Planned> plan;
  for (const Turn turn :
       {Turn::kGround, Turn::kBounds, Turn::kOthers, Turn::kPolicies, Turn::kBindings, Turn::kWebhooks}) {
    for (const Manifest& manifest : manifests) {
      if (turn_of(manifest) != turn) continue;
      TRY(check_form(manifest));
      plan.push_back({&manifest, turn});
    }
  }
  const auto brings_namespace = [](const Manifest& manifest) { return manifest.kind() == "Namespace"; };
  const bool may_lack_namespace = std::ranges::any_of(manifests, brings_namespace);
  for (Planned& planned : plan) {
    if (!is_defined_in(manifests, *planned.manifest))
      TRY(try_out(planned, client, manifests, namespace_flag, may_lack_namespace && planned.turn != Turn::kGround));
  }
  for (Planned& planned : plan) {
    if (!planned.applier) {
      wait_until_served(client, *planned.manifest, tell);
      TRY(try_out(planned, client, manifests, namespace_flag, false));
    }
    if (planned.turn == Turn::kGround) TRY(store(*planned.applier, tell));
  }
  TRY(before_the_rest());
  for (Planned& planned : plan) {
    if (planned.turn != Turn::kGround) TRY(store(*planned.applier, tell));
  }
  return {};
}

}  // namespace inforce::admission

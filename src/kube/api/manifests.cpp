#include "kube/api/manifests.h"

#include <algorithm>
#include <filesystem>

#include "base/document/field.h"
#include "base/text.h"
#include "kube/api/list_page.h"
#include "kube/api/pod/pod_json.h"

namespace inforce {
namespace {

// The items of a PodList don't name their kind.
std::string_view kind_of_items(std::string_view list_kind) {
  return list_kind.ends_with("List") ? list_kind.substr(0, list_kind.size() - 4) : "";
}

Status visit_object(const std::string& file, const Value& node, std::string_view default_kind,
                    const ObjectHandler& visit) {
  const Field object(file, node);
  if (node.kind != Value::Kind::kMap)
    return object.error("expected a Kubernetes object, as from `kubectl get -o json`");
  if (object["schema"].text().value_or("").starts_with("inforce.capture/"))
    return object.error("this is a capture: use --capture");
  const std::string kind =
      default_kind.empty() || object["kind"].is_set() ? TRY(object["kind"].required_text()) : std::string(default_kind);
  if (!kind.ends_with("List") || node.find("items") == nullptr) return visit(kind, node);
  for (const Field& item : TRY(object["items"].list()))
    TRY(visit_object(file, *item.node(), kind_of_items(kind), visit));
  return {};
}

// The usual input is one JSON list of pods, which simdjson reads without building a tree as the general reader does.
// Anything else, errors included, is left to that one.
std::optional<std::vector<Pod>> read_plain_pod_list(TextReader& input, bool keep_labels) {
  constexpr std::size_t kLargest = std::size_t{16} << 20;
  const auto whole = input.peek(kLargest);
  if (!whole || !whole->is_all || !trim(whole->text).starts_with('{')) return std::nullopt;
  const auto page = parse_list_page(JsonView(whole->text));
  if (!page || (page->kind != "List" && page->kind != "PodList")) return std::nullopt;
  std::vector<Pod> pods;
  for (const JsonView item : page->items) {
    auto pod = parse_pod(item, {.keep_labels = keep_labels});
    if (!pod || pod->trouble || !is_valid_json(item)) return std::nullopt;
    pods.push_back(std::move(*pod));
  }
  return pods;
}

}  // namespace

Result<std::vector<std::string>> manifest_files(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const auto extension = entry->path().extension();
    std::error_code reported_when_opened;
    if ((extension == ".json" || extension == ".yaml" || extension == ".yml") &&
        !entry->is_directory(reported_when_opened)) {
      files.push_back(entry->path());
    }
  }
  if (error) return fail("{}: {}", path, lowercase(error.message()));
  if (files.empty()) return fail("{}: holds no .json, .yaml or .yml file", path);
  std::ranges::sort(files);
  return files;
}

Status for_each_object(TextReader& input, const ObjectHandler& visit) {
  const auto on_item = [&](const Value& item, const Value& document) -> Result<bool> {
    const std::string list_kind = TRY(Field(input.name(), document)["kind"].text());
    // kubectl prints the list's kind after its items, which then name their own.
    const bool is_in_a_list = list_kind.empty() ? item.find("kind") != nullptr : list_kind.ends_with("List");
    if (is_in_a_list) TRY(visit_object(input.name(), item, kind_of_items(list_kind), visit));
    return is_in_a_list;
  };
  const auto on_document = [&](Value&& document) { return visit_object(input.name(), document, "", visit); };
  return read_documents(input, {.on_document = on_document, .on_item = on_item});
}

Result<std::vector<Manifest>> read_manifests(const std::vector<std::string>& paths) {
  constexpr std::size_t kMost = 2000;
  std::vector<Manifest> manifests;
  std::string last_name;
  for (const std::string& argument : paths) {
    for (const std::string& path : TRY(manifest_files(argument))) {
      auto input = TRY(TextReader::open(path));
      last_name = input.name();
      TRY(for_each_object(input, [&](std::string_view kind, const Value& object) -> Status {
        const Field root(input.name(), object);
        if (manifests.size() == kMost) return root.error(fmt::format("there are more than {} objects", kMost));
        TRY(root["apiVersion"].required_text());
        TRY(root["metadata"]["name"].text());
        manifests.emplace_back(Manifest{input.name(), object}).object.set("kind", std::string(kind));
        return {};
      }));
    }
  }
  if (manifests.empty()) return fail("{}: holds no Kubernetes object", last_name);
  return manifests;
}

Result<std::vector<Pod>> read_pods(TextReader& input, bool keep_labels) {
  if (auto pods = read_plain_pod_list(input, keep_labels)) return std::move(*pods);
  std::vector<Pod> pods;
  TRY(for_each_object(input, [&](std::string_view kind, const Value& object) -> Status {
    if (lowercase(kind) != "pod") return {};  // a slip in the case is then an error, not a pod left out
    std::string json = to_json(object);
    pods.push_back(TRY(parse_pod(JsonView(json), {keep_labels, input.name(), object.line})));
    return {};
  }));
  return pods;
}

}  // namespace inforce

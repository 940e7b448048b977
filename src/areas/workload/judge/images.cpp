#include "areas/workload/judge/images.h"

#include <algorithm>
#include <map>

#include "areas/workload/checks.h"
#include "base/text.h"

namespace inforce::workload {
namespace {

constexpr std::size_t kShortDigest = 19;  // sha256: and twelve digits

// One container that runs.
struct Instance {
  const PodGroup* group;
  const Pod* pod;
  Run run;

  [[nodiscard]] std::string_view digest() const { return digest_of(run.image_id.text()); }
  // Otherwise it is the digest of the image's configuration, as for one that was loaded from a file.
  [[nodiscard]] bool is_from_a_registry() const { return contains(run.image_id.text(), "@"); }
  [[nodiscard]] std::string in_words() const {
    return fmt::format("{} in pod {}", digest().substr(0, kShortDigest), group->name_of(*pod));
  }
};

struct Tag {
  const ContainerSpec* container = nullptr;
  std::vector<Instance> instances;

  [[nodiscard]] bool has_one_digest() const {
    return std::ranges::all_of(instances, [this](const Instance& one) {
      return one.run.image_id == instances[0].run.image_id || one.digest() == instances[0].digest();
    });
  }
};

// By the container's name, and then its image.
std::map<std::pair<std::string_view, std::string_view>, Tag> tags_of(const Workload& workload) {
  std::map<std::pair<std::string_view, std::string_view>, Tag> tags;
  for (const PodGroup& group : workload.groups) {
    for (std::size_t index = 0; index < group.spec->containers.size(); ++index) {
      const ContainerSpec& container = group.spec->containers[index];
      if (contains(container.image.text(), "@")) continue;
      Tag& tag = tags[{container.name.text(), container.image.text()}];
      tag.container = &container;
      for (const Pod& pod : group.pods) {
        const Run run = group.run_of(pod, index);
        if (!run.image_id.is_empty() && !pod.is_terminating()) tag.instances.push_back({&group, &pod, run});
      }
    }
  }
  std::erase_if(tags, [](const auto& entry) { return entry.second.instances.empty(); });
  return tags;
}

struct Difference {
  Instance newest;
  Instance other;
};

// Two that differ, though `class_of` says the same of them.
template <class ClassOf, class Counts>
std::optional<Difference> difference_within(const Tag& tag, const Nodes& nodes, ClassOf class_of, Counts counts) {
  std::map<std::string, Instance> newest;
  for (const Instance& one : tag.instances) {
    const auto [first, is_new] = newest.try_emplace(class_of(one), one);
    const std::pair digests(std::string(one.digest()), std::string(first->second.digest()));
    if (digests.first != digests.second && !nodes.aliases.contains(digests) && counts(one, first->second))
      return Difference{first->second, one};
  }
  return std::nullopt;
}

Fix pin(const Difference& difference, const Tag& tag, const Workload& workload, const Judging& judging,
        bool has_one_platform) {
  const ContainerSpec& container = *tag.container;
  const std::string_view image = container.image.text();
  const std::string_view repository = image.substr(0, image.find(':', image.rfind('/') + 1));
  const std::string_view id = difference.newest.run.image_id.text();
  const std::string_view pulled = id.substr(0, id.find('@'));
  const bool is_from_there =
      contains(id, "@") && (pulled == repository || pulled.ends_with(fmt::format("/{}", repository)));
  // The digest may be that of one architecture's image, or be known only to a mirror.
  if (!workload.rolls_by_itself || !workload.declares(container.name) || !is_from_there || !has_one_platform)
    return judging.kubectl("describe", pod_of(workload, difference.other.group->name_of(*difference.other.pod)));
  const std::string pinned =
      fmt::format("{}={}@{}", container.name.text(), container.image.text(), difference.newest.digest());
  return {judging.kubectl("set image", judging.object_of(workload), name_word(pinned)).command,
          "for the build that started last"};
}

// None if it is one build on each platform.
std::optional<Finding> judge_mixed(Tag& tag, const Workload& workload, const Nodes& nodes, const Judging& judging) {
  std::ranges::stable_sort(tag.instances, std::greater(), [](const Instance& one) { return one.run.started; });
  const auto platform_of = [&](const Instance& one) {
    const Node* node = nodes.find(one.pod->node);
    return node == nullptr ? Symbol() : node->platform;
  };
  const auto platform = [&](const Instance& one) { return std::string(platform_of(one).text()); };
  const auto all_alike = [&](const Instance& one) {
    const std::string place = platform_of(one).is_empty()
                                  ? fmt::format("node {}", one.pod->node.text())
                                  : fmt::format("{} {}", platform(one), nodes.find(one.pod->node)->runtime.text());
    return fmt::format("{} {}", place, one.is_from_a_registry());
  };
  const bool knows_all = std::ranges::none_of(tag.instances, &Symbol::is_empty, platform_of);
  // A tag's index gets a new digest when only another architecture is built again.
  const auto size_of = [&](const Instance& one) {
    const auto found = nodes.sizes.find(fmt::format("{} {}", one.digest(), platform(one)));
    return found == nodes.sizes.end() ? "" : found->second;
  };
  const auto differ_in_size = [&](const Instance& one, const Instance& other) {
    return size_of(one).empty() || size_of(one) != size_of(other);
  };
  const auto proved = difference_within(tag, nodes, all_alike, differ_in_size);
  const auto found = proved ? proved
                            : difference_within(
                                  tag, nodes, [&](const Instance& one) { return knows_all ? platform(one) : ""; },
                                  [](const auto&...) { return true; });
  if (!found) return std::nullopt;
  const Evidence evidence{Basis::kReported, "the containers' imageID"};
  const bool has_one_platform = std::ranges::all_of(
      tag.instances, [&](const Instance& one) { return platform_of(one) == platform_of(found->newest); });
  return Finding{.check = kImage,
                 .conclusion = proved ? judging.drift_in_pods_of(workload, evidence) : Conclusion::warning(evidence),
                 .object = judging.object_of(workload, tag.container->name),
                 .reason = fmt::format("{} runs as {}, and as {}{}", tag.container->image.text(),
                                       found->newest.in_words(), found->other.in_words(),
                                       proved      ? ""
                                       : knows_all ? "; those may be two names of one build"
                                                   : "; their nodes' architecture is not known"),
                 .fix = pin(*found, tag, workload, judging, proved && has_one_platform)};
}

}  // namespace

std::set<std::string_view> digests_in_doubt(const Inventory& inventory) {
  std::set<std::string_view> digests;
  for_each_workload(inventory, [&](const Workload& workload) {
    for (const auto& [key, tag] : tags_of(workload)) {
      if (!tag.has_one_digest())
        std::ranges::transform(tag.instances, std::inserter(digests, digests.end()), &Instance::digest);
    }
  });
  return digests;
}

void judge_images(const Inventory& inventory, const Nodes& nodes, const Judging& judging, Report& report) {
  for_each_workload(inventory, [&](const Workload& workload) {
    std::map<std::string_view, Finding> by_container;
    for (auto& [key, tag] : tags_of(workload)) {
      auto finding = tag.has_one_digest() ? std::nullopt : judge_mixed(tag, workload, nodes, judging);
      if (!finding)
        finding = Finding{.check = kImage,
                          .conclusion = Conclusion::in_force(Basis::kReported, "the containers' imageID"),
                          .object = judging.object_of(workload, tag.container->name),
                          .reason = fmt::format("{} runs as one build", key.second)};
      const auto [kept, is_new] = by_container.try_emplace(key.first, *finding);
      if (finding->verdict() < kept->second.verdict()) kept->second = std::move(*finding);
    }
    for (auto& [name, finding] : by_container) {
      if (finding.verdict() == Verdict::kWarning && !judging.listed_kinds.contains("Node")) {
        report.skip({kImage, "its digests differ, which may be by architecture", "list nodes", finding.object});
      } else {
        report.add(std::move(finding));
      }
    }
  });
}

}  // namespace inforce::workload

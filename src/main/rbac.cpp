// inforce rbac
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/document/json_text.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "check/rights.h"
#include "main/commands.h"

namespace inforce::cli {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr const char* kGroup = "rbac.authorization.k8s.io";

struct RbacFlags {
  std::vector<std::string> words;
  RightsQuery query;
  bool all_namespaces = false;
  std::string cgroup_root;
  std::vector<std::string> users;
  std::vector<std::string> service_accounts;
  bool repairs = false;
  std::string name;
  std::string format = "yaml";
  ClusterFlags cluster;
};

OrderedJson rule_for(const std::string& resource, const std::string& name, const std::set<std::string>& verbs) {
  if (resource.starts_with('/')) return {{"nonResourceURLs", OrderedJson::array({resource})}, {"verbs", verbs}};
  const auto dot = std::min(resource.find('.'), resource.size());
  OrderedJson rule{{"apiGroups", OrderedJson::array({resource.substr(std::min(dot + 1, resource.size()))})},
                   {"resources", OrderedJson::array({resource.substr(0, dot)})}};
  if (!name.empty()) rule["resourceNames"] = OrderedJson::array({name});
  rule["verbs"] = verbs;
  return rule;
}

Result<OrderedJson> subjects_of(const RbacFlags& flags) {
  OrderedJson subjects = OrderedJson::array();
  for (const std::string& user : flags.users) {
    if (user.empty()) return fail("--user: the name is empty");
    subjects.push_back({{"apiGroup", kGroup}, {"kind", "User"}, {"name", user}});
  }
  for (const std::string& account : flags.service_accounts) {
    const auto parts = split(account, ':');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
      return fail("--service-account: expected NAMESPACE:NAME, found {}", quote(account));
    subjects.push_back({{"kind", "ServiceAccount"}, {"namespace", parts[0]}, {"name", parts[1]}});
  }
  return subjects;
}

// A ClusterRole, and a Role for each namespace, each with its binding if there is someone to bind.
OrderedJson objects_for(const std::vector<Right>& rights, const std::string& name, const OrderedJson& subjects) {
  std::map<std::string, std::map<std::pair<std::string, std::string>, std::set<std::string>>> verbs_by_place;
  for (const Right& right : rights)
    verbs_by_place[right.namespace_name][{right.resource, right.name}].insert(right.verbs.begin(), right.verbs.end());
  OrderedJson objects = OrderedJson::array();
  for (const auto& [namespace_name, verbs_by_target] : verbs_by_place) {
    const std::string kind = namespace_name.empty() ? "ClusterRole" : "Role";
    OrderedJson role{{"apiVersion", fmt::format("{}/v1", kGroup)}, {"kind", kind}, {"metadata", {{"name", name}}}};
    if (!namespace_name.empty()) role["metadata"]["namespace"] = namespace_name;
    OrderedJson binding = role;
    for (const auto& [target, verbs] : verbs_by_target)
      role["rules"].push_back(rule_for(target.first, target.second, verbs));
    objects.push_back(std::move(role));
    binding.update({{"kind", kind + "Binding"},
                    {"roleRef", {{"apiGroup", kGroup}, {"kind", kind}, {"name", name}}},
                    {"subjects", subjects}});
    if (!subjects.empty()) objects.push_back(std::move(binding));
  }
  return objects;
}

// Each subject and scope has a role of its own, so that applying one takes nothing from another.
OrderedJson objects_by_subject(const std::vector<Right>& rights, const std::string& name, const OrderedJson& subjects) {
  OrderedJson objects = OrderedJson::array();
  for (const OrderedJson& subject : subjects) {
    const std::string namespace_name = subject.value("namespace", "");
    std::string own =
        fmt::format("{}:{}{}", name, namespace_name.empty() ? "" : namespace_name + ":", subject.value("name", ""));
    // A role's name can't hold these, and a user's from OIDC does.
    std::ranges::replace_if(own, [](char c) { return c == '/' || c == '%'; }, '_');
    std::ranges::copy(objects_for(rights, own, OrderedJson::array({subject})), std::back_inserter(objects));
  }
  return objects;
}

// JSON is YAML too, so values stay in that form, and no name can become anything but text.
std::string as_yaml(const OrderedJson& objects) {
  std::string text;
  for (const OrderedJson& object : objects) {
    text += "---\n";
    for (const auto& [key, value] : object.items()) {
      text += value.is_array() ? key + ":\n" : fmt::format("{}: {}\n", key, compact_ascii(value));
      for (const OrderedJson& entry : value.is_array() ? value : OrderedJson::array()) {
        std::string_view lead = "  - ";
        for (const auto& [field, content] : entry.items())
          text += fmt::format("{}{}: {}\n", std::exchange(lead, "    "), field, compact_ascii(content));
      }
    }
  }
  return objects.empty() ? "# This command needs no rights in a cluster.\n" : text;
}

// Leaves in `words` the command's own, after which its role is named.
Result<const Command*> command_meant_by(std::vector<std::string>& words, const std::vector<Command>& commands,
                                        RightsQuery& query) {
  const auto find = [&](auto end) -> const Command* {
    const auto found =
        std::ranges::find(commands, fmt::format("{}", fmt::join(words.begin(), end, " ")), &Command::words);
    return found == commands.end() ? nullptr : &*found;
  };
  if (const Command* lead = words.size() > 2 ? find(words.begin() + 2) : nullptr) {
    // A command needs the same rights wherever it is run.
    if (!lead->group_argument.empty()) words.erase(words.begin() + 1, words.begin() + 3);
    if (lead->audits_its_arguments) {
      query.audited.insert(query.audited.end(), words.begin() + 2, words.end());
      words.resize(2);
    }
  }
  const std::string asked = fmt::format("{}", fmt::join(words, " "));
  // `check AREA` is `AREA check`.
  if (words.size() == 2 && words[0] == "check" && query.audited.empty()) std::swap(words[0], words[1]);
  const Command* command = find(words.end());
  if (command == nullptr || !command->rights)
    return fail("expected a command, such as `limits check`, found {}", quote(asked));
  return command;
}

Result<ExitCode> run_rbac(RbacFlags& flags, const std::vector<Command>& commands) {
  if (!is_among(flags.format, {"yaml", "table", "json"}))
    return fail("-o: expected yaml or json, found {}", quote(flags.format));
  RightsQuery& query = flags.query;
  std::vector<std::string>& words = flags.words;
  const Command& command = *TRY(command_meant_by(words, commands, query));
  query.audited = split_lists(query.audited);
  query.resources = split_lists(query.resources);
  query.is_on_the_node = !flags.cgroup_root.empty();
  if (flags.all_namespaces) query.namespace_name.clear();
  Rights rights;
  TRY(command.rights(query, rights));
  const std::string scope = query.namespace_name.empty() ? "" : "." + query.namespace_name;
  const std::string name = flags.name.empty() ? fmt::format("inforce-{}{}", fmt::join(words, "-"), scope) : flags.name;
  const OrderedJson subjects = TRY(subjects_of(flags));
  const OrderedJson objects =
      (flags.name.empty() && !subjects.empty() ? objects_by_subject : objects_for)(rights, name, subjects);
  const OrderedJson list{{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}};
  TRY(print(flags.format == "json" ? pretty(list) : as_yaml(objects)));
  return ExitCode::kInForce;
}

}  // namespace

Command rbac_command(const std::vector<Command>& commands) {
  std::vector<std::string> phrases;
  for (const Command& command : commands) {
    if (command.rights) phrases.push_back(command.words);
  }
  return {"rbac",
          "Print the least role that a command needs",
          [commands](Flags& flags) -> Action {
            const auto own = std::make_shared<RbacFlags>();
            flags.texts("COMMAND", "", own->words, "Such as `check`, `limits repair` or `admission audit pods`");
            flags.texts("--user", "NAME", own->users, "Bind it to this user too");
            flags.texts("--service-account", "NS:NAME", own->service_accounts, "Bind it to this service account too");
            flags.text("--name", "NAME", own->name, "Of the role (inforce-COMMAND.NAMESPACE:SUBJECT)");
            flags.text("-o,--output", "FORMAT", own->format, "yaml or json");
            flags.heading("How the command is run");
            flags.text("-n,--namespace", "NAME", own->query.namespace_name, "In this namespace; otherwise in any");
            flags.toggle("-A,--all-namespaces", own->all_namespaces, "In any namespace");
            flags.texts("--audit", "RESOURCE", own->query.audited, "As `check` takes it");
            flags.toggle("--secrets", own->query.reads_secrets, "As `check` takes it");
            flags.text("--policy", "FILE", own->query.policy_file, "The retention policy");
            flags.toggle("--in-cluster", own->query.is_in_cluster, "The cluster runs that policy, and no host");
            flags.text("--cronjob", "NS/NAME", own->query.cron_job, "Likewise, in this CronJob");
            flags.text("--cgroup-root", "DIR", own->cgroup_root, "On a node, so that it needs no kubelet");
            flags.text("--evidence", "SOURCE", own->query.evidence, "kubelet, agent or direct (kubelet)");
            flags.text("--agent-namespace", "NAME", own->query.agent_namespace, "Where the agents run (inforce)");
            flags.texts("--controllers", "NAMES", own->query.controllers, "As `controller` takes it");
            flags.texts("--resource", "RESOURCE", own->query.resources,
                        "That a barrier tries (pods), that retention deletes, or of parameters");
            flags.toggle("--before-1.32", own->query.resizes_by_patch,
                         "On a cluster where a resize patches the pod itself");
            flags.toggle("--repair", own->repairs, "As the agent takes it; it needs no further right");
            own->cluster.declare(flags);  // unused here, but an alias may put them before any command
            return [own, commands] { return run_rbac(*own, commands); };
          },
          {},
          phrases};
}

}  // namespace inforce::cli

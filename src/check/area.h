// All that the rest of the program knows of an area.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/cli/command_line.h"
#include "check/report.h"
#include "check/rights.h"
#include "check/run_context.h"
#include "kube/api/selector.h"

namespace inforce {

class SharedPodList;

// The objects that the user has asked about.
struct Scope {
  std::string namespace_name;  // empty: the context's
  bool all_namespaces = false;
  Selector selector;
  std::optional<Time> waiting_since;     // with --wait
  SharedPodList* shared_pods = nullptr;  // if another area lists the same pods
};

// An area's part in one check, as its own flags have set it up.
struct CheckTask {
  // One task may list the pods for another.
  enum class Pods { kOwnList, kOffersList, kTakesList };

  std::function<Status(const Scope&, const RunContext&, Report&)> run;
  bool is_asked_for = false;      // by its flags, as if the area were named
  bool is_offline = false;        // files stand in for the cluster
  bool spans_namespaces = false;  // so the context's namespace is no default
  Pods pods = Pods::kOwnList;
  std::vector<std::string> files;  // that each run reads again
};

// Called once the arguments are parsed.
using MakeTask = std::function<Result<CheckTask>()>;

struct Area;
struct AreaController;
using Areas = std::span<const Area>;

struct Area {
  enum class Reads { kNamespaces, kNamespacesOrFiles, kClusterWide, kHosts };

  std::string_view name;
  Reads reads;
  std::span<const Check> (*checks)();
  MakeTask (*declare_check)(cli::Flags&);  // adds the area's own flags to `inforce check`
  AddRights check_rights;                  // what its part of `inforce check` needs
  std::vector<cli::Command> (*commands)(Areas all);
  const AreaController* controller = nullptr;
};

}  // namespace inforce

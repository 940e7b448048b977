// The flags of every command that prints a report, and the printing.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "check/area.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/command_line.h"

namespace inforce::cli {

class ReportFlags {
 public:
  // With the cluster's flags.
  void declare(Flags& flags);
  using Fill = std::function<Status(const RunContext&, Report&)>;
  // With --wait, `fill` is called again, each time with an empty report.
  Result<ExitCode> run(Areas areas, const Fill& fill, const std::vector<std::string>& files_it_reads = {});

  [[nodiscard]] bool waits() const { return !wait_.empty(); }

 private:
  ClusterFlags cluster_;
  std::string format_ = "table";
  ReportOptions options_;
  std::vector<std::string> fail_on_;
  std::string ignore_file_;
  std::string wait_;
};

Status check_can_be_read_again(std::string_view reader, const std::vector<std::string>& files);

// Empty for an empty path.
Result<IgnoreList> load_ignores(Areas areas, const std::string& path);

}  // namespace inforce::cli

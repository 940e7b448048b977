// Commands and their flags. This keeps CLI11, a heavy header, in one file.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "check/report.h"
#include "check/rights.h"

namespace CLI {
class App;
}

namespace inforce::cli {

// Declares one command's flags. The variables must live until the command has run.
class Flags {
 public:
  explicit Flags(CLI::App& command) : command_(command) {}

  // Later flags go under this heading in the help.
  void heading(std::string text) { heading_ = std::move(text); }
  void toggle(const std::string& names, bool& target, const std::string& help);
  // A name with no dashes is a positional argument. Of two values the last wins, with a warning.
  void text(const std::string& names, const std::string& value_name, std::string& target, const std::string& help,
            bool is_required = false);
  void texts(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
             const std::string& help);
  // For a command that deletes, or writes to a host: two values for one flag are an error there.
  void refuse_repeats(std::function<bool()> when = [] { return true; }) { refuses_repeats_ = std::move(when); }

  // The value that stood after the name of the command's group, if that takes one.
  std::string group_argument;

  // Once the arguments are parsed.
  Status check_repeats() const;

 private:
  CLI::App& command_;
  std::function<bool()> refuses_repeats_ = [] { return false; };
  std::string heading_ = "Options";
};

// For a flag that may be repeated, and takes several values with commas between them.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

Result<std::size_t> parse_count(std::string_view flag, std::string_view text, std::int64_t least, std::int64_t most);

Result<std::chrono::seconds> parse_length(std::string_view flag, const std::string& text, std::chrono::seconds least);

using Action = std::function<Result<ExitCode>()>;

// Adds a command's flags, and returns what runs once they are parsed.
using Declare = std::function<Action(Flags&)>;

struct Command {
  std::string words;  // such as "limits check"
  std::string summary;
  Declare declare;  // none for a group, such as "limits", which must be listed before its commands
  std::function<Status(const RightsQuery&, Rights&)> rights;
  std::vector<std::string> phrases;   // that may follow it, for a shell to complete
  std::string group_argument;         // NODE in `gc remote NODE status`
  bool audits_its_arguments = false;  // so `inforce rbac` takes them after its words
};

// Flags may stand before, between or after the command's words.
Result<ExitCode> run_command_line(const std::vector<std::string>& arguments, const std::vector<Command>& commands);

}  // namespace inforce::cli

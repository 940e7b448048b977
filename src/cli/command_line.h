// Commands and their flags. This keeps CLI11, a heavy header, in one file.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "report/report.h"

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

  // Once the arguments are parsed.
  Status check_repeats() const;

 private:
  CLI::App& command_;
  std::function<bool()> refuses_repeats_ = [] { return false; };
  std::string heading_ = "Options";
};

Result<std::size_t> parse_count(std::string_view flag, std::string_view text, std::int64_t least, std::int64_t most);

Result<std::chrono::seconds> parse_length(std::string_view flag, const std::string& text, std::chrono::seconds least);

using Action = std::function<Result<ExitCode>()>;

struct Command {
  std::string group;  // "limits" in `inforce limits check`; may be empty
  std::string name;
  std::string summary;
  std::function<Action(Flags&)> declare;
  std::vector<std::string> phrases;  // that may follow it, for a shell to complete
};

struct CommandGroup {
  std::string name;
  std::string summary;
};

// Flags may stand before, between or after the command's words.
Result<ExitCode> run_command_line(const std::vector<std::string>& arguments, const std::vector<CommandGroup>& groups,
                                  const std::vector<Command>& commands);

}  // namespace inforce::cli

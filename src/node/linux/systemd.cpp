#include "node/linux/systemd.h"

#include "base/os/process.h"
#include "base/text.h"

namespace inforce {

Result<std::string> run_checked(std::vector<std::string> argv) {
  const std::string name = argv.at(0);
  Exited finished = TRY(run_to_the_end(std::move(argv)));
  if (finished.code == 0) return std::move(finished.output);
  const std::string_view last_words = split(trim(finished.errors), '\n').back();
  return with_code(ErrorCode::kProgramFailed,
                   fail("{} exited with {}{}{}", name, finished.code, last_words.empty() ? "" : ": ", last_words));
}

Result<std::map<std::string, std::string>> unit_properties(const std::string& unit,
                                                           const std::vector<std::string>& names) {
  std::vector<std::string> argv{"systemctl", "show"};
  for (const std::string& name : names) argv.push_back("--property=" + name);
  argv.insert(argv.end(), {"--", unit});
  const std::string text = TRY(run_checked(std::move(argv)));
  std::map<std::string, std::string> properties;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto sign = line.find('='); sign != std::string_view::npos)
      properties.emplace(line.substr(0, sign), line.substr(sign + 1));
  }
  return properties;
}

Result<std::optional<Time>> next_elapse(const std::string& calendar, Time after) {
  const std::string text =
      TRY(run_checked({"systemd-analyze", "calendar", fmt::format("--base-time=@{}", after.time_since_epoch().count()),
                       "--", calendar}));
  // Such as "Next elapse: Wed 2024-05-01 13:00:00 UTC". In another zone, a further line gives it in UTC.
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(trim(line), ' ');
    if (words.size() > 4 && words.back() == "UTC" && (contains(line, "Next elapse:") || contains(line, "(in UTC):")))
      return parse_time(fmt::format("{}T{}Z", words[words.size() - 3], words[words.size() - 2]));
  }
  return std::nullopt;
}

}  // namespace inforce

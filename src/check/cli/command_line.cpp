#include "check/cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/text.h"
#include "base/version.h"
#include "check/cli/output.h"

namespace inforce::cli {
namespace {

constexpr const char* kFooter =
    "Exit codes: 0 in force, or done; 1 drift; 2 bad usage or an error; 3 no drift seen, but something\n"
    "could not be told.";

std::vector<CLI::App*> subcommands_of(CLI::App& app) {
  return app.get_subcommands([](CLI::App*) { return true; });
}

void collect_flags_with_values(CLI::App& app, std::set<std::string>& names) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_expected_min() == 0) continue;
    for (const std::string& name : option->get_snames()) names.insert("-" + name);
    for (const std::string& name : option->get_lnames()) names.insert("--" + name);
  }
  for (CLI::App* command : subcommands_of(app)) collect_flags_with_values(*command, names);
}

using CommandsByApp = std::map<const CLI::App*, const Command*>;

struct Arranged {
  CLI::App* command;
  std::string words = "inforce";
  std::vector<std::string> arguments;  // the command's words first
  bool awaits_group_argument = false;
  std::string group_argument;
};

Result<Arranged> arrange(CLI::App& app, const CommandsByApp& commands, const std::vector<std::string>& arguments) {
  std::set<std::string> take_values;
  collect_flags_with_values(app, take_values);
  Arranged arranged{&app};
  std::vector<std::string> rest;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const auto choices = subcommands_of(*arranged.command);
    const std::string flag = argument.substr(0, argument.find('='));
    if (take_values.contains(flag)) {
      // Split here, since CLI11 reads -o=json as "=json", and lets --flag= swallow the next argument.
      if (flag == argument && index + 1 == arguments.size()) return fail("{} needs a value", flag);
      rest.push_back(flag);
      rest.push_back(flag == argument ? arguments[++index] : argument.substr(flag.size() + 1));
    } else if (argument.starts_with('-') || choices.empty()) {
      rest.push_back(argument);
    } else if (std::exchange(arranged.awaits_group_argument, false)) {
      arranged.group_argument = argument;
      arranged.words += " " + commands.at(arranged.command)->group_argument;
    } else if (argument == "help") {
      rest.emplace_back("--help");
    } else if (const auto choice = std::ranges::find(choices, argument, &CLI::App::get_name); choice != choices.end()) {
      arranged.command = *choice;
      arranged.awaits_group_argument = !commands.at(*choice)->group_argument.empty();
      // A flag such as --watch takes a value in one command, and none in another.
      take_values.clear();
      collect_flags_with_values(*arranged.command, take_values);
      arranged.words += " " + argument;
      arranged.arguments.push_back(argument);
    } else {
      return fail("{} has no command {}; see `{} --help`", arranged.words, quote(argument), arranged.words);
    }
  }
  std::ranges::move(rest, std::back_inserter(arranged.arguments));
  return arranged;
}

// What may stand in place of the last of `words`, a line each. kubectl asks its plugins the same way.
std::string complete(CLI::App& app, const CommandsByApp& commands, std::vector<std::string> words) {
  const std::string last = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  const auto arranged = arrange(app, commands, words);
  if (!arranged || arranged->awaits_group_argument)
    return "";  // such as a flag's value, for which the shell offers files
  std::set<std::string> choices;
  for (const CLI::App* command : subcommands_of(*arranged->command)) choices.insert(command->get_name());
  for (const CLI::Option* option : arranged->command->get_options()) {
    for (const std::string& name : last.starts_with('-') ? option->get_lnames() : std::vector<std::string>())
      choices.insert("--" + name);
  }
  if (const auto own = commands.find(arranged->command); own != commands.end()) {
    const auto starts_a_phrase = [&](const std::string& phrase) { return phrase.starts_with(words.back() + " "); };
    const std::string lead = std::ranges::any_of(own->second->phrases, starts_a_phrase) ? words.back() + " " : "";
    for (const std::string& phrase : own->second->phrases) {
      if (phrase.starts_with(lead)) choices.emplace(split(std::string_view(phrase).substr(lead.size()), ' ').front());
    }
  }
  std::string lines;
  for (const std::string& choice : choices) lines += choice.starts_with(last) ? choice + "\n" : "";
  return lines;
}

}  // namespace

void Flags::toggle(const std::string& names, bool& target, const std::string& help) {
  command_.add_flag(names, target, help)->group(heading_);
}

void Flags::text(const std::string& names, const std::string& value_name, std::string& target, const std::string& help,
                 bool is_required) {
  CLI::Option* option =
      command_.add_option(names, target, help)->type_name(value_name)->required(is_required)->group(heading_);
  if (names.starts_with('-')) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void Flags::texts(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
                  const std::string& help) {
  command_.add_option(names, target, help)
      ->type_name(value_name)
      ->allow_extra_args(!names.starts_with('-'))
      ->group(heading_);
}

Status Flags::check_repeats() const {
  for (const CLI::Option* option : command_.get_options()) {
    const std::set<std::string> values(option->results().begin(), option->results().end());
    const bool takes_one =
        option->get_expected_min() > 0 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeLast;
    if (!takes_one || values.size() < 2) continue;
    const std::string name = option->get_name();
    if (name == "--policy" || refuses_repeats_())
      return fail("{} takes one value, and is given {}", name, values.size());
    print_notice("warning", fmt::format("{} takes one value, and is given {}; the last counts", name, values.size()));
  }
  return {};
}

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ',')) names.emplace_back(trim(name));
  }
  return names;
}

Result<std::size_t> parse_count(std::string_view flag, std::string_view text, std::int64_t least, std::int64_t most) {
  const auto count = parse_integer(text);
  if (!count || *count < least || *count > most)
    return fail("{}: expected a whole number from {} to {}, found {}", flag, least, most, quote(text));
  return static_cast<std::size_t>(*count);
}

Result<std::chrono::seconds> parse_length(std::string_view flag, const std::string& text, std::chrono::seconds least) {
  const auto length = std::chrono::floor<std::chrono::seconds>(TRY(in_context(flag, parse_duration(text))));
  if (length < least) return fail("{}: must be at least {}s", flag, least.count());
  return length;
}

Result<ExitCode> run_command_line(const std::vector<std::string>& arguments, const std::vector<Command>& commands) {
  CLI::App app("Is what you declared to Kubernetes really in force?", "inforce");
  app.footer(kFooter);
  app.set_version_flag("--version", fmt::format("inforce {}", kVersion));
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.require_subcommand(0, 1);  // or an argument such as `limits` would start a second command
  std::map<const CLI::App*, Flags> flags;
  std::map<const CLI::App*, Action> actions;
  CommandsByApp by_app;
  for (const Command& command : commands) {
    const auto words = split(command.words, ' ');
    CLI::App* parent = &app;
    for (const std::string_view word : std::span(words).first(words.size() - 1))
      parent = parent->get_subcommand(std::string(word));
    CLI::App* own = parent->add_subcommand(std::string(words.back()), command.summary);
    by_app[own] = &command;
    if (command.declare) actions[own] = command.declare(flags.try_emplace(own, *own).first->second);
  }
  if (!arguments.empty() && arguments[0] == "__complete") {
    TRY(print(complete(app, by_app, {arguments.begin() + 1, arguments.end()})));
    return ExitCode::kInForce;
  }

  Arranged arranged = TRY(arrange(app, by_app, arguments));
  const std::string parent_words = arranged.words.substr(0, arranged.words.rfind(" " + arranged.command->get_name()));
  const std::string help = arranged.command->help(arranged.command == &app ? "" : parent_words);
  try {
    std::ranges::reverse(arranged.arguments);
    app.parse(arranged.arguments);
  } catch (const CLI::CallForVersion& version) {
    TRY(print(fmt::format("{}\n", version.what())));
    return ExitCode::kInForce;
  } catch (const CLI::CallForHelp&) {
    TRY(print(help));
    return ExitCode::kInForce;
  } catch (const CLI::ExtrasError&) {
    return fail("unexpected: {}; see `{} --help`", fmt::join(app.remaining(true), " "), arranged.words);
  } catch (const CLI::ParseError& error) {
    return fail("{}; see `{} --help`", error.what(), arranged.words);
  }
  if (const auto action = actions.find(arranged.command); action != actions.end()) {
    TRY(flags.at(arranged.command).check_repeats());
    flags.at(arranged.command).group_argument = arranged.group_argument;
    return action->second();
  }
  print_to_stderr(help);
  return ExitCode::kError;
}

}  // namespace inforce::cli

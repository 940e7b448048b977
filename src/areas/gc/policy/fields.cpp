#include "areas/gc/policy/fields.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::int64_t kLargestCount = 1'000'000;
constexpr std::size_t kMostKeysOfATeam = 8;
constexpr std::size_t kLongestAnnotationOfATeam = 256;

Result<Selector> read_selector(const Field& field) {
  return field.is_set() ? in_context(field.where(), Selector::parse(TRY(field.required_text()))) : Selector();
}

// YAML turns True into true, so truth values are compared without their case.
Result<std::vector<std::string>> read_values(const Field& list) {
  std::vector<std::string> values;
  for (const Field& entry : TRY(list.list())) {
    if (!entry.is_set() || entry.node()->text.empty()) return entry.error("expected a value");
    TRY(entry.refuse_octal());
    values.push_back(entry.node()->text);
  }
  return values;
}

Result<Finish> read_finish(const Field& field) {
  TRY(allow_only(field, {"condition", "field", "succeeded", "failed", "at"}));
  if (field["condition"].is_set() == field["field"].is_set()) return field.error("needs either condition or field");
  Finish finish{.succeeded = TRY(read_values(field["succeeded"])), .failed = TRY(read_values(field["failed"]))};
  if (field["at"].is_set() || field["field"].is_set()) finish.at = TRY(read_word(field["at"], "._-"));
  if (field["field"].is_set()) finish.field = TRY(read_word(field["field"], "._-"));
  if (field["condition"].is_set()) finish.condition = TRY(read_word(field["condition"], "._-/"));
  if (finish.succeeded.empty() && finish.failed.empty()) {
    if (finish.condition.empty()) return field.error("needs the field's values, under succeeded or failed");
    finish.succeeded = {"True"};
  }
  return finish;
}

Status read_namespaces(const Field& entry, RetentionRule& rule) {
  if (std::ranges::count_if(std::array{"namespace", "namespaces", "namespaceSelector"},
                            [&](const char* key) { return entry[key].is_set(); }) != 1)
    return entry.error("needs exactly one of namespace, namespaces and namespaceSelector");
  rule.namespaces = TRY(read_words(entry["namespaces"], "-"));
  if (entry["namespaces"].is_set() && rule.namespaces.empty()) return entry["namespaces"].error("is empty");
  if (entry["namespace"].is_set()) rule.namespaces = {TRY(read_word(entry["namespace"], "-"))};
  std::ranges::sort(rule.namespaces);
  rule.namespace_selector = TRY(read_selector(entry["namespaceSelector"]));
  return {};
}

Status refuse_what_no_team_may_set(const Field& entry) {
  for (const Field& field : TRY(entry.entries())) {
    if (is_among(field.name(), {"namespace", "namespaces", "namespaceSelector"}))
      return field.error("can't be set, as a RetentionPolicy reaches its own namespace alone");
    if (is_among(field.name(), {"finished", "includeControlled"}))
      return field.error("can be set only in a ClusterRetentionPolicy");
  }
  // These go into what is held of each object.
  for (const char* key : {"groupBy", "requireAnnotations"}) {
    if (entry[key].is_set() && entry[key].node()->children.size() > kMostKeysOfATeam)
      return entry[key].error(fmt::format("may have {} entries at most", kMostKeysOfATeam));
  }
  for (const Field& annotation : TRY(entry["requireAnnotations"].entries())) {
    if (annotation.name().size() + annotation.node()->text.size() > kLongestAnnotationOfATeam)
      return annotation.error(fmt::format("may have {} bytes at most, with its key", kLongestAnnotationOfATeam));
  }
  return {};
}

Result<RetentionRule> read_rule(const Field& entry, Author author) {
  if (author == Author::kTeam) TRY(refuse_what_no_team_may_set(entry));
  TRY(allow_only(entry, {"name", "owner", "namespace", "namespaces", "namespaceSelector", "selector", "resource",
                         "finished", "minAgeHours", "failedMinAgeHours", "groupBy", "keepPerGroup", "maxPerGroup",
                         "batchLimit", "requireAnnotations", "includeControlled"}));
  RetentionRule rule{entry["resource"].where(), TRY(read_word(entry["name"], "._-")), TRY(entry["owner"].text())};
  if (author == Author::kOperator) TRY(read_namespaces(entry, rule));
  rule.selector = TRY(read_selector(entry["selector"]));
  rule.resource = TRY(read_word(entry["resource"], ".-"));
  if (entry["finished"].is_set()) rule.finish = TRY(read_finish(entry["finished"]));
  rule.min_age = TRY(read_hours(entry["minAgeHours"]));
  if (entry["failedMinAgeHours"].is_set()) rule.failed_min_age = TRY(read_hours(entry["failedMinAgeHours"]));
  rule.group_by = TRY(read_words(entry["groupBy"], "._-/"));
  rule.keep_per_group = TRY(read_count(entry["keepPerGroup"], rule.keep_per_group, 0));
  if (entry["maxPerGroup"].is_set())
    rule.max_per_group = TRY(
        read_count(entry["maxPerGroup"], 0, std::max<std::int64_t>(static_cast<std::int64_t>(rule.keep_per_group), 1)));
  rule.batch_limit = TRY(read_count(entry["batchLimit"], rule.batch_limit, 1));
  for (const Field& annotation : TRY(entry["requireAnnotations"].entries())) {
    if (!annotation.is_set() || annotation.node()->text.empty())
      return annotation.error("needs a value, or \"*\" for any");
    TRY(annotation.refuse_octal());
    rule.required_annotations[annotation.name()] = annotation.node()->text;
  }
  rule.takes_controlled = TRY(entry["includeControlled"].boolean());
  return rule;
}

}  // namespace

Status allow_only(const Field& map, std::initializer_list<std::string_view> keys) {
  TRY(map.allow_only(keys));
  for (const Field& entry : TRY(map.entries())) {
    if (!entry.is_set()) return entry.error("has no value");
    TRY(entry.refuse_octal());
  }
  return {};
}

Result<std::size_t> read_count(const Field& field, std::size_t when_unset, std::int64_t least) {
  if (!field.is_set()) return when_unset;
  const std::int64_t count = *TRY(field.integer());
  if (count < least || count > kLargestCount)
    return field.error(fmt::format("must be from {} to {}, and is {}", least, kLargestCount, count));
  return static_cast<std::size_t>(count);
}

Result<std::chrono::seconds> read_hours(const Field& field) {
  if (!field.is_set()) return field.error("must be given");
  const std::string text(trim(field.node()->text));
  char* end = nullptr;
  const double hours = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || text.find_first_not_of("0123456789.+-eE") != std::string::npos)
    return field.error("expected a number of hours, found " + quote(text));
  if (hours < 0 || hours > kLargestCount)
    return field.error(fmt::format("must be from 0 to {}, and is {}", kLargestCount, text));
  return std::chrono::seconds(std::llround(hours * 3600));
}

Result<std::string> read_word(const Field& field, std::string_view more) {
  std::string text = TRY(field.required_text());
  const bool is_plain =
      std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || more.find(c) != std::string_view::npos; });
  if (!is_plain || text.size() > 320 || text.starts_with('-'))
    return field.error(fmt::format("{} may hold only letters, digits and any of \"{}\"", quote(text), more));
  return text;
}

Result<std::vector<std::string>> read_words(const Field& list, std::string_view more) {
  std::vector<std::string> words;
  for (const Field& entry : TRY(list.list())) words.push_back(TRY(read_word(entry, more)));
  return words;
}

Result<std::vector<RetentionRule>> read_rules(const Field& list, Author author) {
  std::vector<RetentionRule> rules;
  std::set<std::string> names;
  for (const Field& entry : TRY(list.list())) {
    rules.push_back(TRY(read_rule(entry, author)));
    if (!names.insert(rules.back().name).second) return entry["name"].error("another rule has this name");
  }
  return rules;
}

}  // namespace inforce::gc

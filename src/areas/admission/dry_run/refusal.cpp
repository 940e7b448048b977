#include "areas/admission/dry_run/refusal.h"

#include <algorithm>
#include <map>

#include "base/quantity.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

constexpr std::size_t kLongestMessage = 600;

// Whatever follows a rule's name is its author's text, so each form is recognised only at the very start.
bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string take_name(std::string_view& text, char closing_quote) {
  const std::string_view name = text.substr(0, text.find(closing_quote));
  text.remove_prefix(std::min(name.size() + 1, text.size()));
  return std::string(name);
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : trim(text).substr(0, kLongestMessage)) {
    const bool is_space = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : c;
  }
  return trim(text).size() > kLongestMessage ? line + "..." : line;
}

// What follows `pods "web" is forbidden: `, or `pods is forbidden: `.
std::string_view after_forbidden(std::string_view text) {
  take_name(text, ' ');
  if (take(text, "\"")) {
    take_name(text, '"');
    take(text, " ");
  }
  return take(text, "is forbidden: ") ? text : "";
}

Refusal read_policy_refusal(std::string_view text, char closing_quote) {
  Refusal refusal{.cause = Cause::kPolicyDenied, .rule = take_name(text, closing_quote)};
  if (take(text, " with binding '")) refusal.binding = take_name(text, '\'');
  take(text, " denied request: ");
  if (text.starts_with("failed to configure ") || text.starts_with("compilation error: "))
    refusal.cause = Cause::kPolicyBroken;
  refusal.message = one_line(text);
  return refusal;
}

// From a list such as cpu=1,memory=2Gi.
std::map<std::string, std::string> read_amounts(std::string_view list) {
  std::map<std::string, std::string> amounts;
  for (const std::string_view entry : split(list, ',')) {
    if (const auto parts = split(entry, '='); parts.size() == 2) amounts.emplace(parts[0], parts[1]);
  }
  return amounts;
}

// NAME, requested: cpu=2, used: cpu=0, limited: cpu=1
Refusal read_exceeded_quota(std::string_view text) {
  Refusal refusal{.cause = Cause::kOverQuota, .rule = take_name(text, ','), .message = one_line(text)};
  auto requested = read_amounts(between(text, "requested: ", ", "));
  for (const auto& [resource, amount] : read_amounts(between(std::string(text) + "\n", "limited: ", "\n"))) {
    refusal.bounds.push_back({resource, amount});
    const auto wanted = Quantity::parse(requested[resource]);
    const auto most = Quantity::parse(amount);
    if (wanted && most && *wanted > *most) refusal.cause = Cause::kQuotaDenied;
  }
  return refusal;
}

// "maximum cpu usage per Pod is 1, but ...", or "cpu max limit to request ratio per Pod is 2, but ..."
std::optional<Refusal::Bound> read_limit_range_bound(std::string_view text) {
  take(text, "[");
  Refusal::Bound bound{.field = "maxLimitRequestRatio"};
  if (take(text, "maximum ")) bound.field = "max";
  if (take(text, "minimum ")) bound.field = "min";
  bound.resource = take_name(text, ' ');
  if (!take(text, "usage per ") && !take(text, "max limit to request ratio per ")) return std::nullopt;
  bound.type = take_name(text, ' ');
  if (!take(text, "is ")) return std::nullopt;
  bound.amount = take_name(text, ' ');
  if (!bound.amount.empty()) bound.amount.pop_back();  // the comma, or the full stop
  return bound;
}

std::optional<Refusal> read_built_in_refusal(std::string_view text) {
  if (take(text, "violates PodSecurity \"")) {
    std::string level = take_name(text, '"');
    take(text, ":");
    return Refusal{.cause = Cause::kPodSecurityDenied, .rule = std::move(level), .message = one_line(text)};
  }
  if (take(text, "exceeded quota: ")) return read_exceeded_quota(text);
  if (const auto bound = read_limit_range_bound(text))
    return Refusal{.cause = Cause::kLimitRangeDenied, .message = one_line(text), .bounds = {*bound}};
  if (!take(text, "failed quota: ")) return std::nullopt;
  std::string quota = take_name(text, ':');
  if (!text.starts_with(" must specify ")) return std::nullopt;
  return Refusal{.cause = Cause::kQuotaDenied, .rule = std::move(quota), .message = one_line(text)};
}

Cause general_cause(const ApiError& error, std::string_view forbidden) {
  // 1.22 reports a taken name as a timeout if the object has a generateName too.
  if (error.reason == "AlreadyExists" ||
      (error.reason == "ServerTimeout" && error.detail.starts_with("The POST operation")))
    return Cause::kAlreadyExists;
  for (const char* start : {"failed quota: ", "insufficient quota to ", "status unknown for quota: "}) {
    if (forbidden.starts_with(start)) return Cause::kOverQuota;
  }
  if (error.is_forbidden() && forbidden.starts_with("User \"")) return Cause::kNoRight;
  if (error.status == 400 || error.status == 413 || error.status == 422) return Cause::kInvalid;
  return error.status == 403 || error.status == 404 || error.status == 405 ? Cause::kOther : Cause::kUnavailable;
}

}  // namespace

bool Refusal::is_by_an_error() const {
  return cause == Cause::kPolicyDenied && message.starts_with("expression '") &&
         contains(message, "' resulted in error: ");
}

std::string Refusal::describe_rule() const {
  if (cause == Cause::kWebhookDenied || cause == Cause::kWebhookUnreachable) return fmt::format("webhook \"{}\"", rule);
  if (cause == Cause::kPodSecurityDenied) return fmt::format("Pod Security level \"{}\"", rule);
  if (cause == Cause::kLimitRangeDenied) return "a limit range";
  if (is_by_a_quota()) return fmt::format("quota \"{}\"", rule);
  return fmt::format("policy \"{}\"{}", rule, binding.empty() ? "" : fmt::format(" with binding \"{}\"", binding));
}

std::string Refusal::describe() const {
  if (cause == Cause::kWebhookUnreachable) return fmt::format("{} can't be called: {}", describe_rule(), message);
  if (cause == Cause::kPolicyBroken) return fmt::format("{} is broken: {}", describe_rule(), message);
  return is_denial() || !rule.empty() ? fmt::format("{} denies it: {}", describe_rule(), message) : message;
}

Refusal read_refusal(const ApiError& error) {
  std::string_view text = error.detail;
  if (take(text, "admission webhook \"")) {
    std::string name = take_name(text, '"');
    if (!take(text, " denied the request")) return {.cause = Cause::kOther, .message = one_line(error.message)};
    take(text, ":");
    return {.cause = Cause::kWebhookDenied, .rule = std::move(name), .message = one_line(text)};
  }
  if (take(text, "Internal error occurred: failed calling webhook \"")) {
    std::string name = take_name(text, '"');
    take(text, ":");
    return {.cause = Cause::kWebhookUnreachable, .rule = std::move(name), .message = one_line(text)};
  }
  std::string_view forbidden = after_forbidden(text);
  if (take(forbidden, "ValidatingAdmissionPolicy '")) return read_policy_refusal(forbidden, '\'');
  if (auto refusal = read_built_in_refusal(forbidden)) return std::move(*refusal);
  // A mutating policy refuses only by failing.
  if (const bool has_binding = take(text, "policy '"); has_binding || take(text, "policy \"")) {
    Refusal refusal = read_policy_refusal(text, has_binding ? '\'' : '"');
    refusal.cause = Cause::kPolicyBroken;
    return refusal;
  }
  return {.cause = general_cause(error, forbidden), .message = one_line(error.message)};
}

}  // namespace inforce::admission

#include "areas/admission/dry_run/refusal.h"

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

Refusal read_policy_refusal(std::string_view text) {
  Refusal refusal{.cause = Cause::kPolicyDenied, .rule = take_name(text, '\'')};
  if (take(text, " with binding '")) refusal.binding = take_name(text, '\'');
  take(text, " denied request: ");
  if (text.starts_with("failed to configure ") || text.starts_with("compilation error: "))
    refusal.cause = Cause::kPolicyBroken;
  refusal.message = one_line(text);
  return refusal;
}

Cause general_cause(const ApiError& error, std::string_view forbidden) {
  // 1.22 reports a taken name as a timeout if the object has a generateName too.
  if (error.reason == "AlreadyExists" ||
      (error.reason == "ServerTimeout" && error.detail.starts_with("The POST operation")))
    return Cause::kAlreadyExists;
  for (const char* start :
       {"exceeded quota: ", "failed quota: ", "insufficient quota to ", "status unknown for quota: "}) {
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
  return fmt::format("policy \"{}\"{}", rule, binding.empty() ? "" : fmt::format(" with binding \"{}\"", binding));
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
  if (take(forbidden, "ValidatingAdmissionPolicy '")) return read_policy_refusal(forbidden);
  return {.cause = general_cause(error, forbidden), .message = one_line(error.message)};
}

}  // namespace inforce::admission

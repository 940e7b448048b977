#include "areas/admission/barrier/witness/denial_count.h"

#include <algorithm>

#include "areas/admission/dry_run/dry_run.h"

namespace inforce::admission {
namespace {

constexpr std::size_t kRepeats = 5;

// The metrics go by a webhook's name alone.
bool shares_its_name(const Webhook& webhook, const RuleVersion& version) {
  return !version.neighbours || std::ranges::any_of(*version.neighbours, [&](const Rule& other) {
    return other.id.kind == version.kind() && other.id != version.rule.id && other.webhook(webhook.name) != nullptr;
  });
}

}  // namespace

bool DenialCount::is_sending() const { return readings_.size() == 2 && sent_ < kRepeats * witnesses_.size(); }

ApiResult<std::optional<Request>> DenialCount::next_request(const ProbeContext& /*context*/) {
  if (is_over_) return std::nullopt;
  if (!is_sending()) return filter_.request(kMetricsPage);
  const Witness& witness = *witnesses_[sent_ / kRepeats];
  return dry_run(witness.collection, witness.object);
}

Result<Holds> DenialCount::take(const ProbeContext& context, const Reply& reply) {
  if (is_sending()) {
    ++sent_;
    return Holds();
  }
  readings_.push_back(to_counters(filter_));
  const bool is_read = reply.body && readings_.back().are_of_the_same_server(readings_.front());
  is_over_ = !is_read || readings_.size() == 3;
  if (is_read && is_over_) mark_deniers(context);
  return Holds();
}

// A policy counts each of its validations that fails.
bool DenialCount::rose_in_step(RuleKind kind, const std::string& name) const {
  const auto count = [&](std::size_t reading) {
    return static_cast<std::size_t>(readings_[reading].of(kind, name).denials);
  };
  return count(0) == count(1) && count(2) > count(1) && (count(2) - count(1)) % kRepeats == 0;
}

void DenialCount::mark_deniers(const ProbeContext& context) {
  for (const std::size_t rule : rules_) {
    const RuleVersion& version = context.release.rules[rule];
    const auto denies = [&](const Webhook& webhook) {
      return !shares_its_name(webhook, version) && rose_in_step(version.kind(), webhook.name);
    };
    if (version.policy ? rose_in_step(version.kind(), version.rule.id.name)
                       : std::ranges::any_of(version.rule.webhooks, denies)) {
      context.seen.witnessed.insert(rule);
      has_found_any_ = true;
    }
  }
}

}  // namespace inforce::admission

#include "areas/admission/barrier/barrier.h"

#include <algorithm>

#include "areas/admission/barrier/apply.h"
#include "areas/admission/barrier/declared.h"
#include "areas/admission/barrier/probes/witness_verdict.h"
#include "areas/admission/barrier/progress_throttle.h"
#include "areas/admission/barrier/prover.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Step = Proof::Step;

constexpr Duration kTick{10};
constexpr Duration kRulePause{1000};
constexpr Duration kMissingRulePause{250};

constexpr std::chrono::seconds kSentinelGrace{30};

class Barrier {
 public:
  Barrier(Client& client, const BarrierOptions& options, RuleApi api, RuleName rule, const Witness& witness,
          Clock::time_point start)
      : options_(options),
        loop_(client.loop()),
        rule_(std::move(rule)),
        witness_(witness),
        start_(start),
        sentinels_(std::move(api),
                   client.now() + std::chrono::ceil<std::chrono::seconds>(options.timeout) + kSentinelGrace),
        servers_(client, options.endpoints, options.servers),
        clients_{&client} {
    for (const Endpoint& endpoint : options.endpoints) clients_.push_back(&spare_homes_.emplace_back(client, endpoint));
  }

  Result<Outcome> run() {
    bool is_through = false;
    while (!is_through && !loop_.is_interrupted()) {
      if (Clock::now() >= next_read_) read_rule();
      note_trouble(servers_.tend(main_client()));
      if (prover_) TRY(advance());
      show_progress();
      is_through = looks_through() && read_rule() && servers_.call_roll(main_client()) && looks_through();
      if (!is_through) wait_for_news();
    }
    return outcome(is_through);
  }

  void clean_up() {
    for (const RuleName& sentinel : sentinels_.remove_all(clients_))
      options_.tell(fmt::format("warning: {} could not be deleted; it is harmless, and a later run sweeps it up",
                                sentinel.text()));
  }

 private:
  // The way in for all that needs no particular server.
  Client& main_client() { return *clients_.front(); }

  void note_trouble(const ApiResult<void>& result) {
    if (result || loop_.is_interrupted()) return;
    trouble_ = result.error().message;
    std::ranges::rotate(clients_, clients_.begin() + 1);
  }

  // Returns whether it is still the version that is being proved.
  bool read_rule() {
    auto rule_version = read_rule_version(main_client(), sentinels_.api(), rule_, witness_.namespace_name);
    next_read_ = Clock::now() + (prover_ && rule_version ? kRulePause : kMissingRulePause);
    if (!rule_version && !rule_version.error().is_not_found()) {
      note_trouble(tl::unexpected(rule_version.error()));
      return false;
    }
    trouble_.clear();
    why_not_stored_ = rule_version ? first_difference(options_.declared, *rule_version) : rule_version.error().detail;
    if (!rule_version && why_not_stored_.empty()) why_not_stored_ = rule_version.error().message;
    if (prover_ && why_not_stored_.empty() && rule_version->version() == prover_->rule_version().version()) {
      prover_->refresh(main_client(), std::move(*rule_version));
      return true;
    }
    if (prover_) {
      options_.tell(fmt::format("{} has changed; starting again", rule_.text()));
      prover_->remove_sentinels(main_client());
      prover_.reset();
      servers_.start_over();
    }
    if (why_not_stored_.empty()) prover_.emplace(std::move(*rule_version), witness_, sentinels_, options_.own_change);
    return false;
  }

  Status advance() {
    bool needs_sentinels = false;
    const auto servers = servers_.connected();
    for (Server* server : servers) {
      if (server->connection->has_reply()) {
        const PinnedConnection::Reply reply = server->connection->take_reply();
        if (!reply.is_pinned || (!reply.body && reply.body.error().status == 0)) {
          servers_.lose(*server, reply.body ? "its connection was made anew" : reply.body.error().message);
          needs_sentinels = true;
          continue;
        }
        TRY(prover_->take(main_client(), *server, reply));
      }
      if (!server->connection->is_busy() && server->proof.is_due(Clock::now())) {
        const auto sent = prover_->send_next(main_client(), *server);
        if (!sent && !loop_.is_interrupted())
          server->proof.hold("no sentinel could be made: " + sent.error().message, Clock::now());
        note_trouble(sent);
      }
      needs_sentinels = needs_sentinels || server->proof.step() == Step::kLoad;
    }
    // The sooner they go, the less a crash can leave.
    if (!needs_sentinels && !servers.empty()) prover_->remove_sentinels(main_client());
    return {};
  }

  void wait_for_news() {
    bool is_time = false;
    Alarm tick(loop_);
    tick.set(trouble_.empty() ? kTick : kMissingRulePause, [&] { is_time = true; });
    loop_.wait_until([&] { return is_time || (prover_ && servers_.has_news()); });
  }

  // Why no promise can be made, or "".
  [[nodiscard]] std::string why_only_sampled() const {
    std::string reason = servers_.why_not_all();
    if (reason.empty() && prover_ && !prover_->why_no_sentinel().empty() && !prover_->rule_version().is_first_version())
      return "the rule may have had older versions, and with no sentinel the witness may have met one of those";
    return reason;
  }

  bool looks_through() {
    const auto servers = servers_.connected();
    if (!prover_ || servers.empty() || !servers_.unreached().empty()) return false;
    const bool is_sampled = !why_only_sampled().empty();
    return std::ranges::all_of(servers, [&](const Server* server) {
      return server->proof.step() == Step::kDone &&
             (!is_sampled || server->proof.has_waited_out_the_longest_write(Clock::now()));
    });
  }

  struct Line {
    std::string who;
    std::string status;
    const Server* server = nullptr;
  };

  // Several connections that stand for one address give one line, that of the slowest.
  std::vector<Line> lines() {
    std::vector<Line> all;
    if (!prover_)
      return {{rule_.text(), "waiting for it to be stored: " + (trouble_.empty() ? why_not_stored_ : trouble_)}};
    for (const Server* server : servers_.connected()) {
      const Line line{server->label(), server->proof.status(), server};
      const auto same = std::ranges::find(all, line.who, &Line::who);
      const auto rank = [](const Server* one) { return std::pair(one->proof.step(), one->proof.guarantee()); };
      if (same == all.end()) {
        all.push_back(line);
      } else if (rank(server) < rank(same->server)) {
        *same = line;
      }
    }
    for (const Address* address : servers_.unreached())
      all.push_back(
          {address->text(), "waiting for a connection" + (address->trouble.empty() ? "" : ": " + address->trouble)});
    const bool are_done = !all.empty() && std::ranges::all_of(all, [](const Line& line) {
      return line.server != nullptr && line.server->proof.step() == Step::kDone;
    });
    if (const std::string reason = why_only_sampled(); are_done && !reason.empty())
      all.push_back(
          {rule_.text(), fmt::format("waiting {} s in all for what can't be seen: {}", kLongestWrite.count(), reason)});
    if (!trouble_.empty()) all.push_back({rule_.text(), "waiting for the cluster: " + trouble_});
    return all;
  }

  void show_progress() {
    for (const Line& line : lines()) {
      if (const auto news = throttle_.news(line.who, line.status, line.server != nullptr, Clock::now()))
        options_.tell(*news);
    }
  }

  Outcome outcome(bool is_through) {
    Outcome result{.rule = rule_, .time = std::chrono::ceil<Duration>(Clock::now() - start_)};
    const auto add_reason = [&](const std::string& reason) {
      if (!reason.empty() && !is_among(reason, result.reasons)) result.reasons.push_back(reason);
    };
    Guarantee weakest = why_only_sampled().empty() ? Guarantee::kDrained : Guarantee::kSampled;
    if (is_through) add_reason(why_only_sampled());
    for (const Line& line : lines()) {
      const bool is_done = line.server != nullptr && line.server->proof.step() == Step::kDone;
      if (!is_done && !is_through) add_reason(fmt::format("{}: timed out {}", line.who, line.status));
      if (line.who == rule_.text()) continue;
      ServerOutcome& entry = result.servers.emplace_back(ServerOutcome{
          .address = line.server != nullptr ? line.server->address->text() : line.who, .waiting_for = line.status});
      if (line.server != nullptr && line.server->process) entry.started = line.server->process->text();
      if (!is_done) continue;
      entry.guarantee = line.server->proof.guarantee();
      weakest = std::min(weakest, *entry.guarantee);
      if (is_through) add_reason(line.server->proof.why_not_drained());
    }
    if (!is_through && result.reasons.empty())
      add_reason("timed out waiting for the servers to answer a last roll call");
    if (!is_through) return result;
    result.guarantee = weakest;
    if (!prover_->policy_error().empty())
      options_.tell("warning: the policy denies the witness only by failing on it, and may fail on good objects too: " +
                    prover_->policy_error());
    result.not_covered = not_covered(prover_->rule_version(), servers_.census());
    return result;
  }

  const BarrierOptions& options_;
  EventLoop& loop_;
  RuleName rule_;
  const Witness& witness_;
  Clock::time_point start_;
  Sentinels sentinels_;
  Servers servers_;
  std::list<Client> spare_homes_;
  std::vector<Client*> clients_;
  std::optional<Prover> prover_;  // while the declared rule is stored
  Clock::time_point next_read_;
  std::string why_not_stored_ = "it has not been read yet";
  std::string trouble_;
  ProgressThrottle throttle_;
};

// So that a useless witness stops `apply` before it changes anything.
Status try_witness(Client& client, const Witness& witness, const RuleName& rule, bool applies) {
  // Slow webhooks would hold up a whole dry run. An empty body is refused sooner, but only after the right is checked.
  Request request = dry_run(witness.collection, witness.object);
  const bool only_for_the_right = !applies || rule.kind == RuleKind::kMutating;
  if (only_for_the_right) request.body = "[]";
  const auto reply = client.fetch(std::move(request));
  if (reply) return {};
  const Refusal refusal = read_refusal(reply.error());
  return only_for_the_right && refusal.cause != Refusal::Cause::kNoRight ? Status{}
                                                                         : check_witness_is_usable(refusal, witness);
}

}  // namespace

Result<Outcome> run_barrier(Client& client, const BarrierOptions& options) {
  const auto start = Clock::now();
  Alarm deadline(client.loop());
  deadline.set(options.timeout, [&] { client.loop().set_interrupted(true); });

  const RuleApi api = TRY(RuleApi::discover(client));
  const RuleName rule = TRY(choose_rule(client, api, options.declared, options.rule));
  if (!options.own_change.empty() && rule.kind != RuleKind::kMutating)
    return fail("--changes is for a mutating webhook, and {} is none", rule.text());
  const Witness witness = TRY(place_witness(client, options.witness, options.namespace_flag, options.declared));
  if (is_exempt(witness.write.resource, rule.kind))
    return fail("{}: {} are exempt from such rules, so none can be a witness", witness.where,
                witness.write.resource.name);
  TRY(try_witness(client, witness, rule, options.applies));
  if (options.applies) {
    TRY(check_policy_exists(client, api, options.declared, rule));
    TRY(apply(client, options.declared, options.namespace_flag, options.tell));
  }
  const auto rule_version = read_rule_version(client, api, rule, witness.namespace_name);
  const bool may_yet_come =
      !rule_version && rule_version.error().is_not_found() && !options.declared.empty() && !options.applies;
  if (!rule_version && !may_yet_come) return tl::unexpected<Error>(rule_version.error());
  for (const RuleName& swept : sweep_sentinels(client, api))
    options.tell(fmt::format("{} deleted: an earlier run left it behind", swept.text()));

  Barrier barrier(client, options, api, rule, witness, start);
  auto outcome = barrier.run();
  deadline.cancel();
  barrier.clean_up();
  return outcome;
}

}  // namespace inforce::admission

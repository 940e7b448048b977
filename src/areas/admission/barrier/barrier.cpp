#include "areas/admission/barrier/barrier.h"

#include <algorithm>
#include <map>

#include "areas/admission/barrier/doubts.h"
#include "areas/admission/barrier/preparation.h"
#include "areas/admission/barrier/progress_throttle.h"
#include "areas/admission/barrier/release/apply.h"
#include "areas/admission/barrier/release/reader.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Step = Proof::Step;

constexpr Duration kTick{10};
constexpr Duration kRulePause{1000};
constexpr Duration kMissingRulePause{250};

constexpr std::chrono::seconds kSentinelGrace{30};

std::string first_change(const Release& earlier, const Release& later) {
  for (std::size_t rule = 0; rule < std::min(earlier.rules.size(), later.rules.size()); ++rule) {
    const RuleVersion& version = later.rules[rule];
    if (version.version() != earlier.rules[rule].version() || !version.why_not_stored.empty())
      return version.rule.id.text();
  }
  return "the release";
}

class Barrier {
 public:
  Barrier(Client& client, const BarrierOptions& options, Preparation preparation, Clock::time_point start)
      : options_(options),
        loop_(client.loop()),
        preparation_(std::move(preparation)),
        start_(start),
        sentinels_(preparation_.api,
                   client.now() + std::chrono::ceil<std::chrono::seconds>(options.timeout) + kSentinelGrace),
        servers_(client, options.endpoints, options.servers),
        clients_{&client} {
    for (const Endpoint& endpoint : options.endpoints) clients_.push_back(&spare_homes_.emplace_back(client, endpoint));
  }

  Result<Outcome> run() {
    bool is_through = false;
    take_release(std::move(preparation_.release));
    while (!is_through && !loop_.is_interrupted() && !is_hopeless()) {
      if (Clock::now() >= next_read_) read_rules();
      note_trouble(servers_.tend(main_client()));
      if (prover_) TRY(advance());
      show_progress();
      is_through = looks_through() && read_rules() && servers_.call_roll(main_client()) && looks_through();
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
  bool read_rules() {
    auto release =
        read_release(main_client(), preparation_.api, preparation_.selection, preparation_.parameters_namespace);
    if (release) return take_release(std::move(*release));
    next_read_ = Clock::now() + kMissingRulePause;
    note_trouble(tl::unexpected(release.error()));
    return false;
  }

  bool take_release(Release release) {
    next_read_ = Clock::now() + (release.is_stored() ? kRulePause : kMissingRulePause);
    trouble_.clear();
    read_labels_of_namespaces();
    if (prover_ && release.is_stored() && release.version() == prover_->release().version()) {
      prover_->refresh(main_client(), std::move(release));
      return true;
    }
    if (prover_) {
      options_.tell(fmt::format("{} has changed; starting again", first_change(prover_->release(), release)));
      prover_->remove_sentinels(main_client(), Step::kDone);
      servers_.start_over();
      prover_.reset();
    }
    if (release.is_stored()) {
      prover_.emplace(std::move(release), preparation_.trials, sentinels_);
    } else {
      unstored_ = std::move(release);
    }
    return false;
  }

  // A witness is given up on if a selector keeps it from every rule, so these must not be stale.
  void read_labels_of_namespaces() {
    std::map<std::string, std::optional<Labels>> read;
    for (Witness& witness : preparation_.trials.witnesses) {
      const auto [entry, is_new] = read.try_emplace(witness.namespace_name);
      if (is_new && !witness.namespace_name.empty()) {
        if (auto labels = labels_of_namespace(main_client(), witness.namespace_name))
          entry->second = std::move(*labels);
      }
      if (entry->second) witness.write.namespace_labels = entry->second;
    }
  }

  [[nodiscard]] const Release& release() const { return prover_ ? prover_->release() : unstored_; }
  [[nodiscard]] std::string subject() const {
    const auto& rules = release().rules;
    return rules.size() == 1 ? rules[0].rule.id.text() : count_of(rules.size(), "rule");
  }

  Status advance() {
    Step slowest = Step::kDone;
    const auto servers = servers_.connected();
    for (Server* server : servers) {
      if (server->connection->has_reply()) {
        const PinnedConnection::Reply reply = server->connection->take_reply();
        if (!reply.is_pinned || (!reply.body && reply.body.error().status == 0)) {
          servers_.lose(*server, reply.body ? "its connection was made anew" : reply.body.error().message);
          slowest = Step::kLoad;
          continue;
        }
        TRY(prover_->take(main_client(), *server, reply));
      }
      if (!server->connection->is_busy() && server->proof.is_due(Clock::now()))
        note_trouble(prover_->send_next(main_client(), *server));
      slowest = std::min(slowest, server->proof.step());
    }
    // The sooner they go, the less a crash can leave.
    if (!servers.empty()) prover_->remove_sentinels(main_client(), slowest);
    return {};
  }

  std::vector<const Proof*> proofs() {
    std::vector<const Proof*> all;
    for (const Server* server : prover_ ? servers_.connected() : std::vector<Server*>()) all.push_back(&server->proof);
    return all;
  }

  bool is_hopeless() {
    return std::ranges::any_of(proofs(), [](const Proof* proof) {
      return proof->agenda && std::ranges::any_of(proof->agenda->holds(), &Hold::is_hopeless);
    });
  }

  void wait_for_news() {
    bool is_time = false;
    Alarm tick(loop_);
    tick.set(trouble_.empty() ? kTick : kMissingRulePause, [&] { is_time = true; });
    loop_.wait_until([&] { return is_time || (prover_ && servers_.has_news()); });
  }

  // Why no promise can be made, or "". It counts once every server has passed its probes.
  std::string why_only_sampled() {
    std::string reason = servers_.why_not_all();
    if (!prover_ || !reason.empty()) return reason;
    const Doubts found = doubts();
    return found.decisive.empty() ? "" : found.decisive[0];
  }

  Doubts doubts() { return doubts_about(*prover_, rule_outcomes(release(), proofs()), options_); }

  bool looks_through() {
    const auto servers = servers_.connected();
    if (!prover_ || servers.empty() || !servers_.unreached().empty()) return false;
    const auto is_done = [](const Server* server) { return server->proof.step() == Step::kDone; };
    const auto has_waited = [](const Server* server) {
      return server->proof.has_waited_out_the_longest_write(Clock::now());
    };
    return std::ranges::all_of(servers, is_done) &&
           (std::ranges::all_of(servers, has_waited) || why_only_sampled().empty());
  }

  struct Line {
    std::string who;
    std::string status;
    const Server* server = nullptr;
    bool is_of_an_address = false;
  };

  std::vector<Line> lines_of_unstored() {
    if (!trouble_.empty()) return {{subject(), "waiting for it to be stored: " + trouble_}};
    std::vector<Line> all;
    for (const auto* part : {&unstored_.rules, &unstored_.namespaces}) {
      for (const RuleVersion& version : *part) {
        if (!version.why_not_stored.empty())
          all.push_back({version.rule.id.text(), "waiting for it to be stored: " + version.why_not_stored});
      }
    }
    return all.empty() ? std::vector<Line>{{subject(), "waiting for one to be stored"}} : all;
  }

  // Several connections that stand for one address give one line, that of the slowest.
  std::vector<Line> lines() {
    if (!prover_) return lines_of_unstored();
    std::vector<Line> all;
    for (const Server* server : servers_.connected()) {
      const Line line{server->label(), server->proof.status(), server, true};
      const auto same = std::ranges::find(all, line.who, &Line::who);
      const auto rank = [](const Server* one) { return std::pair(one->proof.step(), one->proof.guarantee()); };
      if (same == all.end()) {
        all.push_back(line);
      } else if (rank(server) < rank(same->server)) {
        *same = line;
      }
    }
    for (const Address* address : servers_.unreached())
      all.push_back({address->text(),
                     "waiting for a connection" + (address->trouble.empty() ? "" : ": " + address->trouble), nullptr,
                     true});
    const bool are_done = !all.empty() && std::ranges::all_of(all, [](const Line& line) {
      return line.server != nullptr && line.server->proof.step() == Step::kDone;
    });
    if (const std::string reason = are_done ? why_only_sampled() : ""; !reason.empty())
      all.push_back(
          {subject(), fmt::format("waiting {} s in all for what can't be seen: {}", kLongestWrite.count(), reason)});
    if (!trouble_.empty()) all.push_back({subject(), "waiting for the cluster: " + trouble_});
    return all;
  }

  void show_progress() {
    for (const Line& line : lines()) {
      if (const auto news = throttle_.news(line.who, line.status, line.server != nullptr, Clock::now()))
        options_.tell(*news);
    }
  }

  Outcome outcome(bool is_through) {
    Outcome result{.rules = rule_outcomes(release(), proofs()),
                   .time = std::chrono::ceil<Duration>(Clock::now() - start_)};
    const auto add_reason = [&](const std::string& reason) {
      if (!reason.empty() && !is_among(reason, result.reasons)) result.reasons.push_back(reason);
    };
    Guarantee weakest = why_only_sampled().empty() ? Guarantee::kDrained : Guarantee::kSampled;
    if (is_through) add_reason(why_only_sampled());
    for (const Line& line : lines()) {
      const bool is_done = line.server != nullptr && line.server->proof.step() == Step::kDone;
      if (!is_done && !is_through)
        add_reason(fmt::format("{}: {} {}", line.who, is_hopeless() ? "gave up" : "timed out", line.status));
      if (!line.is_of_an_address) continue;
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
    std::set<std::string> warnings;
    for (const Proof* proof : proofs()) warnings.insert(proof->seen.warnings.begin(), proof->seen.warnings.end());
    for (const std::string& warning : warnings) options_.tell("warning: " + warning);
    result.not_covered = not_covered(release(), servers_.census());
    std::ranges::copy(preparation_.selection.unbound, std::back_inserter(result.not_covered));
    std::ranges::move(doubts().others, std::back_inserter(result.not_covered));
    return result;
  }

  const BarrierOptions& options_;
  EventLoop& loop_;
  Preparation preparation_;
  Clock::time_point start_;
  Sentinels sentinels_;
  Servers servers_;
  std::list<Client> spare_homes_;
  std::vector<Client*> clients_;
  std::optional<Prover> prover_;  // while the declared rules are stored
  Release unstored_;              // otherwise
  Clock::time_point next_read_;
  std::string trouble_;
  ProgressThrottle throttle_;
};

}  // namespace

Result<Outcome> run_barrier(Client& client, const BarrierOptions& options) {
  const auto start = Clock::now();
  Alarm deadline(client.loop());
  deadline.set(options.timeout, [&] { client.loop().set_interrupted(true); });

  Preparation preparation = TRY(prepare(client, options));
  for (const RuleName& swept : sweep_sentinels(client, preparation.api))
    options.tell(fmt::format("{} deleted: an earlier run left it behind", swept.text()));

  Barrier barrier(client, options, std::move(preparation), start);
  auto outcome = barrier.run();
  if (options.applies && outcome && outcome->guarantee)
    warn_of_denied_objects(client, options.selection.declared, options.namespace_flag, options.tell);
  deadline.cancel();
  barrier.clean_up();
  return outcome;
}

}  // namespace inforce::admission

// Takes each server through the steps of the proof for one version of a rule: loaded, witnessed, earlier writes over.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/probes/attribution.h"
#include "areas/admission/barrier/probes/load_probe.h"
#include "areas/admission/barrier/servers/servers.h"
#include "areas/admission/dry_run/refusal.h"

namespace inforce::admission {

class Prover {
 public:
  // `own_change` is --changes, or empty.
  Prover(RuleVersion rule_version, const Witness& witness, Sentinels& sentinels, std::string own_change)
      : rule_version_(std::move(rule_version)),
        witness_(witness),
        sentinels_(sentinels),
        own_change_(std::move(own_change)) {}

  // `main_client` is for the sentinels. An error is that it could not be reached.
  ApiResult<void> send_next(Client& main_client, Server& server);
  // An error is that waiting can't help.
  Status take(Client& main_client, Server& server, const PinnedConnection::Reply& reply);

  // They are made again if another server needs them.
  void remove_sentinels(Client& main_client);
  // The same version, with the rules around it as they are now. Also notices a sentinel that someone has deleted.
  void refresh(Client& main_client, RuleVersion rule_version);

  [[nodiscard]] const RuleVersion& rule_version() const { return rule_version_; }
  // Empty unless we may make none.
  [[nodiscard]] const std::string& why_no_sentinel() const { return why_no_sentinel_; }

  // Empty unless the policy denied the witness by failing on it.
  [[nodiscard]] const std::string& policy_error() const { return policy_error_; }

 private:
  Status take_load_reply(Client& main_client, Proof& proof, const PinnedConnection::Reply& reply);
  [[nodiscard]] const Rule& next_in_cache(const Proof& proof) const;
  bool shows_it_loaded(Client& main_client, Proof& proof, const PinnedConnection::Reply& reply);
  Status take_witness_reply(Client& main_client, Proof& proof, const ApiResult<std::string>& reply);
  std::string why_change_does_not_count(Client& main_client, const Value& reply);
  [[nodiscard]] Status check_refusal(const Refusal& refusal, const Proof& proof) const;

  RuleVersion rule_version_;
  const Witness& witness_;
  Sentinels& sentinels_;
  std::string own_change_;
  std::optional<LoadProbe> probe_;
  std::string why_no_sentinel_;
  std::string policy_error_;
  Attribution attribution_;
  std::vector<std::string> attributed_changes_;
  Proof::Instant next_attribution_;
};

}  // namespace inforce::admission

// Takes each server through the steps of the proof for one version of a rule: loaded, witnessed, earlier writes over.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/attribution.h"
#include "admission/load_probe.h"
#include "admission/refusal.h"
#include "admission/servers.h"

namespace inforce::admission {

class Prover {
 public:
  // `own_change` is --changes, or empty.
  Prover(Subject subject, const Witness& witness, Sentinels& sentinels, std::string own_change)
      : subject_(std::move(subject)), witness_(witness), sentinels_(sentinels), own_change_(std::move(own_change)) {}

  // `home` is for the sentinels. An error is that it could not be reached.
  ApiResult<void> send_next(Client& home, Server& server);
  // An error is that waiting can't help.
  Status take(Client& home, Server& server, const Link::Reply& reply);

  // They are made again if another server needs them.
  void remove_sentinels(Client& home);
  // The same version, with the rules around it as they are now. Also notices a sentinel that someone has deleted.
  void refresh(Client& home, Subject subject);

  [[nodiscard]] const Subject& subject() const { return subject_; }
  // Empty unless we may make none.
  [[nodiscard]] const std::string& why_no_sentinel() const { return why_no_sentinel_; }

  // Empty unless the policy denied the witness by failing on it.
  [[nodiscard]] const std::string& policy_error() const { return policy_error_; }

 private:
  Status take_load_reply(Client& home, Proof& proof, const Link::Reply& reply);
  [[nodiscard]] const Rule& next_in_cache(const Proof& proof) const;
  bool shows_it_loaded(Client& home, Proof& proof, const Link::Reply& reply);
  Status take_witness_reply(Client& home, Proof& proof, const ApiResult<std::string>& reply);
  std::string why_change_does_not_count(Client& home, const Node& reply);
  [[nodiscard]] Status check_refusal(const Refusal& refusal, const Proof& proof) const;

  Subject subject_;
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

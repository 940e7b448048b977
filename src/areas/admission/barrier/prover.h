// Takes each server through the steps of the proof for one version of a release: loaded, witnessed, answering, earlier
// writes over.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/probes/backend_probe.h"
#include "areas/admission/barrier/probes/load_probe.h"
#include "areas/admission/barrier/servers/servers.h"
#include "areas/admission/barrier/witness/witness_probe.h"

namespace inforce::admission {

// What is sent as dry runs.
struct Trials {
  std::vector<Witness> witnesses;
  std::vector<Witness> carriers;  // for the sentinels; at least one
  std::string own_change;         // --changes, or empty
};

class Prover {
 public:
  Prover(Release release, const Trials& trials, Sentinels& sentinels);
  Prover(const Prover&) = delete;
  Prover& operator=(const Prover&) = delete;

  // `main_client` is for the sentinels. An error is that it could not be reached.
  ApiResult<void> send_next(Client& main_client, Server& server);
  // An error is the user's.
  Status take(Client& main_client, Server& server, const PinnedConnection::Reply& reply);

  // Those that no server needs from that step on. They are made again if another one does.
  void remove_sentinels(Client& main_client, Proof::Step slowest);
  // The same version, with the rules around it as they are now. Also notices a sentinel that someone has deleted.
  void refresh(Client& main_client, Release release);

  [[nodiscard]] const Release& release() const { return release_; }
  // Empty unless the loading of that rule, or of any, can't be seen by a sentinel.
  [[nodiscard]] std::string why_no_sentinel(std::optional<std::size_t> rule = {}) const;

 private:
  Agenda agenda_for(const Proof& proof);
  void add_denial_count(const Sightings& seen, Agenda& agenda) const;

  Release release_;
  const Trials& trials_;
  Sentinels& sentinels_;
  std::vector<LoadSentinel> load_sentinels_;
  BackendSentinel backend_sentinel_;
  std::vector<WitnessState> witnesses_;
};

}  // namespace inforce::admission

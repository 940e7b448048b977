// The user's current credential, renewed as it rotates or expires. Secrets stay in memory and out of errors.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/event_loop.h"
#include "base/os/process.h"
#include "kube/config/config.h"

namespace inforce {

struct Credential {
  std::string authorization;  // the header's value
  std::string certificate_pem;
  std::string key_pem;
  std::optional<Time> expiry;
};

class Credentials {
 public:
  using Shared = std::shared_ptr<const Credential>;
  using Done = std::function<void(const Result<Shared>&)>;

  Credentials(EventLoop& loop, User user) : user_(std::move(user)), plugin_(loop) {}

  // `done` may be called at once. All who ask while a plugin runs share that run.
  void get(Done done);

  // The server answered 401 to `refused`. Returns whether asking again might give another credential.
  bool forget(const Shared& refused);

 private:
  Status start_plugin(const ExecPlugin& plugin);
  void deliver(Result<Credential> credential);

  User user_;
  Process plugin_;
  Shared current_;
  std::vector<Done> waiting_;
};

}  // namespace inforce

// What a command lends to the areas that it runs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "check/progress.h"

namespace inforce {

class Client;
class EventLoop;

struct RunContext {
  std::function<Result<Client*>()> connect;  // called only if a cluster is needed
  std::string kubectl_flags;                 // that lead to the same cluster, each after a space
  Progress& progress;
  std::function<void(std::string_view label, std::string_view message)> notify;  // one line, at once
  // For another thread: the same cluster, on a loop of the caller's.
  std::function<Result<std::unique_ptr<Client>>(EventLoop&)> connect_apart;
};

}  // namespace inforce

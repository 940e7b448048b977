// Runs a program, with no shell, and collects its standard output on the event loop.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/async/event_loop.h"
#include "base/os/file.h"
#include "base/result.h"

namespace inforce {

struct Command {
  std::vector<std::string> argv;                                 // argv[0] is looked up on PATH unless it has a slash
  std::vector<std::pair<std::string, std::string>> environment;  // added to ours
  bool shares_stdin = false;                                     // standard error is always shared
  Duration timeout{};
};

struct Exited {
  int code = 0;  // 128 and more for a signal
  std::string output;
  std::string errors;  // empty if they were shared
};

// Waits for its end, however long, with no event loop. Fails only if it can't be started.
Result<Exited> run_to_the_end(std::vector<std::string> argv, std::string_view input = "", bool shares_stderr = false);

class Process {
 public:
  using Done = std::function<void(Result<std::string> output)>;

  explicit Process(EventLoop& loop) : loop_(loop) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills a program that is still running.
  ~Process() { stop(); }

  // Fails if the program can't be started. Otherwise `done` is called later, with an error unless it exits with 0.
  Status start(const Command& command, Done done);

 private:
  void read_output();
  void await_exit();
  void finish(Result<std::string> result);
  void stop();

  EventLoop& loop_;
  pid_t pid_ = 0;
  Descriptor pipe_;
  std::string output_;
  EventLoop::Timer deadline_;
  EventLoop::Timer next_look_;
  Done done_;
};

}  // namespace inforce

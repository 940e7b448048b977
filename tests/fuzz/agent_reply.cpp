// What an agent answers, which must read the same once it is written again.
#include "areas/limits/evidence/readers/agent_reply.h"

#include "support.h"

using namespace inforce::limits;

void fuzz(const std::string& text) {
  const auto cgroups = read_agent_reply(text, "n");
  if (!cgroups) return;
  const auto again = read_agent_reply(write_agent_reply("n", *cgroups), "n");
  require(again && again->cgroups.size() == cgroups->cgroups.size());
}

#include "areas/gc/host/sync.h"

#include "areas/gc/fixtures.h"
#include "areas/gc/policy/canonical.h"
#include "areas/gc/results/stored_form.h"
#include "support.h"

namespace inforce::gc {
namespace {

using std::chrono::hours;

TEST(Sync, ARunThatIsLateOrUsedOtherFilesIsDrift) {
  const Policy policy = ok(parse_policy("file", kEverything));
  const Fingerprint runner = fingerprint_of("runner");
  const Fingerprints files{{kRunnerFile, runner},
                           {kConfigFile, fingerprint_of_config(policy)},
                           {kService, fingerprint_of(ok(service_unit({})))},
                           {kTimer, fingerprint_of(timer_unit("hourly"))}};
  Installed installed{Receipt{kNow, {}, files}, files, canonical(policy), {}, true};
  installed.next_due = kNow + hours(1);
  const auto drift = [&](Time now) {
    return json_of(compare(policy, runner, installed, now))["policySync"]["drift"].dump();
  };
  EXPECT_EQ(drift(kNow + hours(1)), "[]");
  EXPECT_THAT(drift(kNow + hours(2)), HasSubstr("last-run-overdue"));
  JobRecord& run = installed.last_run.emplace();
  run.started_at = kNow - hours(1);
  run.status = JobStatus::kSucceeded;
  run.trigger = Trigger::kTimer;
  EXPECT_EQ(drift(kNow), "[]");
  run.started_at = kNow + hours(1);
  EXPECT_THAT(drift(kNow), HasSubstr("last-run-outdated"));
}

}  // namespace
}  // namespace inforce::gc

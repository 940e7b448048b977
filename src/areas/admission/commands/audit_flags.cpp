#include "areas/admission/commands/audit_flags.h"

#include "base/text.h"

namespace inforce::cli {

void AuditFlags::declare_bounds(Flags& flags) {
  flags.text("--rate", "N", rate, fmt::format("Dry runs a second ({}); 0 lifts the bound", rate));
  flags.text("--concurrency", "N", concurrency, fmt::format("Dry runs at once ({})", concurrency));
  flags.text("--sample", "N", sample, "Try only this many pods of each workload");
}

Result<admission::AuditOptions> AuditFlags::resolve() const {
  admission::AuditOptions options;
  for (const std::string& list : resources) {
    for (const std::string_view name : split(list, ',')) options.resources.emplace_back(trim(name));
  }
  options.rate = TRY(parse_count("--rate", rate, 0, 1'000'000));
  options.concurrency = TRY(parse_count("--concurrency", concurrency, 1, 100));
  if (!sample.empty()) options.sample = TRY(parse_count("--sample", sample, 1, 1'000'000));
  return options;
}

}  // namespace inforce::cli

// Job records, and the lock that keeps two runs apart.
#pragma once

#include <functional>
#include <vector>

#include "areas/gc/host/install_paths.h"
#include "areas/gc/results/job_record.h"
#include "base/os/file.h"
#include "base/time.h"

namespace inforce::gc {

// Such as 20240501T120000Z-1a2b3c.
std::string new_job_id();
Status check_job_id(const std::string& id);

// Held until it is closed or the process ends, however that ends. `what` names the holder, for the error.
Result<Descriptor> take_lock(const Path& file, std::string_view what);

inline constexpr unsigned kReadableByAll = 0644;

class Job {
 public:
  // Fails while another runs. It drops the oldest records, and marks those of runs that were killed.
  static Result<Job> begin(const Path& state, JobRecord record);

  JobRecord record;
  std::optional<Time> last_end;                         // of the run before
  std::function<Status(const JobRecord&)> keep_a_copy;  // if set, with each save
  Status save();
  Status end(JobStatus status);

 private:
  Job(JobRecord first, Path file, Descriptor lock)
      : record(std::move(first)), file_(std::move(file)), lock_(std::move(lock)) {}

  Path file_;
  Descriptor lock_;
};

// Oldest first. One that says `running` while nothing runs comes back as `interrupted`.
Result<std::vector<JobRecord>> read_records(const Path& state);

}  // namespace inforce::gc

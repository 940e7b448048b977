#include "areas/gc/run/records.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "areas/gc/results/stored_form.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "base/time.h"

namespace inforce::gc {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostRecords = 100;

// A lock on the open file, which others can ask about without taking it.
struct flock whole_file() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

bool is_locked(const Path& file) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) return errno != ENOENT;  // it may be, for all that this user can tell
  struct flock lock = whole_file();
  return fcntl(opened.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Their names start with a rising number, as the clock may be set back.
Result<std::vector<Path>> record_files(const Path& state) {
  std::vector<Path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(state / "jobs", error)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory)
    return fail("{}: {}", (state / "jobs").string(), lowercase(error.message()));
  std::ranges::sort(files);
  return files;
}

Result<Json> read_stored(const Path& file) { return parse_ordered_tree(TRY(read_small_file(file, 64))); }

Result<JobRecord> read_record(const Path& file) {
  const Json stored = TRY(read_stored(file));
  JobRecord record = read_job_record(stored);
  if (!stored.is_object()) record.id = file.stem();
  return record;
}

}  // namespace

std::string new_job_id() {
  std::string id = format_time(wall_clock());
  std::erase_if(id, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("{}-{:06x}", id, std::random_device()() >> 8U);
}

Status check_job_id(const std::string& id) {
  const bool is_plain = std::ranges::all_of(id, [](char c) { return is_alphanumeric(c) || c == '-'; });
  if (!is_plain || id.size() > 64)
    return fail("--job-id: {} may hold only letters, digits and dashes, 64 at most", quote(id));
  return {};
}

Result<Descriptor> take_lock(const Path& file, std::string_view what) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) return fail("{}: {}", file.parent_path().string(), lowercase(error.message()));
  Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!opened) return fail("{}: {}", file.string(), last_system_error());
  struct flock lock = whole_file();
  if (fcntl(opened.get(), F_OFD_SETLK, &lock) != 0)
    return fail("another {} is under way: it holds {}", what, file.string());
  return opened;
}

Result<Job> Job::begin(const Path& state, JobRecord record) {
  Descriptor lock = TRY(take_lock(state / "lock", "run"));
  std::error_code ignored;
  fs::create_directories(state / "jobs", ignored);
  const std::vector<Path> files = TRY(record_files(state));
  const std::string name = fmt::format("-{}.json", record.id);
  if (std::ranges::any_of(files, [&](const Path& file) { return file.string().ends_with(name); }))
    return fail("a job with this id has run already");
  // Each run does this, so only the last can need it.
  Json stored = files.empty() ? Json() : TRY(read_stored(files.back()));
  const JobRecord last = read_job_record(stored);
  if (last.status == JobStatus::kRunning) {
    stored["status"] = spelling_of(JobStatus::kInterrupted);  // and whatever else a later version has put there stays
    TRY(replace_file(files.back(), pretty(stored), kReadableByAll));
  }
  for (std::size_t index = 0; index + kMostRecords <= files.size(); ++index) fs::remove(files[index], ignored);
  const std::int64_t number =
      files.empty() ? 1 : parse_integer(files.back().filename().string().substr(0, 10)).value_or(0) + 1;
  record.status = JobStatus::kRunning;
  Job job(std::move(record), state / "jobs" / fmt::format("{:010}{}", number, name), std::move(lock));
  job.last_end = last.finished_at;
  TRY(job.save());
  return job;
}

Status Job::save() {
  TRY(replace_file(file_, pretty(json_of(record)), kReadableByAll));
  return keep_a_copy ? keep_a_copy(record) : Status{};
}

Status Job::end(JobStatus status) {
  record.status = status;
  record.finished_at = wall_clock();
  return save();
}

Result<std::vector<JobRecord>> read_records(const Path& state) {
  std::vector<JobRecord> records;
  for (const Path& file : TRY(record_files(state))) {
    auto record = read_record(file);
    if (!record && access(file.c_str(), F_OK) != 0) continue;  // a run has just dropped it
    records.push_back(TRY(std::move(record)));
    if (records.back().status != JobStatus::kRunning || is_locked(state / "lock")) continue;
    // It may have ended well between the read and the look at the lock.
    records.back() = TRY(read_record(file));
    if (records.back().status == JobStatus::kRunning) records.back().status = JobStatus::kInterrupted;
  }
  return records;
}

}  // namespace inforce::gc

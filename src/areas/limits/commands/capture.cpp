// inforce limits capture
#include <filesystem>
#include <memory>

#include "areas/limits/check.h"
#include "areas/limits/commands/commands.h"
#include "areas/limits/commands/source_flags.h"
#include "base/os/file.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"

namespace inforce::cli {
namespace {

struct CaptureFlags {
  std::string file;
  SourceFlags sources;
  ClusterFlags cluster;
};

// A slip of the hand must not cost the user a file.
Status check_that_it_may_be_replaced(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  auto existing = TRY(TextReader::open(path));
  const std::string_view start = TRY(existing.next()).substr(0, 100);
  if (start.empty() || start.find("\"inforce.capture/") != std::string_view::npos) return {};
  return fail("{}: exists and is not a capture, so it is left alone; name another file", path);
}

Result<ExitCode> run_capture(CaptureFlags& flags) {
  const bool to_stdout = flags.file == "-";
  if (flags.file.empty()) return fail("the capture's file needs a name");
  if (!to_stdout) TRY(check_that_it_may_be_replaced(flags.file));
  const auto context = TRY(flags.cluster.run_context());
  auto result = limits::capture(TRY(flags.sources.resolve()), context);
  context.progress.clear();
  const limits::Capture capture = TRY(std::move(result));

  TRY(to_stdout ? print(capture.content) : replace_file(flags.file, capture.content));
  for (const std::string& gap : capture.gaps) print_notice("warning", gap);
  print_notice("captured", capture.summary);
  return capture.gaps.empty() ? ExitCode::kInForce : ExitCode::kUnknown;
}

}  // namespace

Action declare_limits_capture(Flags& flags) {
  const auto own = std::make_shared<CaptureFlags>();
  flags.text("FILE", "", own->file, "Where to save it, or - for standard output", true);
  own->sources.declare_pod_argument(flags);
  own->sources.declare(flags);
  own->cluster.declare(flags);
  return [own] { return run_capture(*own); };
}

}  // namespace inforce::cli

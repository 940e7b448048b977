// Pods from files and from the API server's replies.
#include "areas/limits/judge/expected.h"
#include "kube/api/list_page.h"
#include "kube/api/manifests.h"
#include "kube/api/pod/pod_json.h"
#include "support.h"

using namespace inforce;

namespace {

void use(const Pod& pod) {
  std::string json = pod_to_json(pod);
  require(limits::pod_limits(parse_pod(JsonView(json), {}).value()) == limits::pod_limits(pod));
}

}  // namespace

void fuzz(const std::string& text) {
  auto input = TextReader::from_memory("input", text);
  for (const Pod& pod : read_pods(input, true).value_or(std::vector<Pod>())) use(pod);

  std::string reply = text;
  for (const JsonView item : parse_list_page(JsonView(reply)).value_or(ListPage()).items) {
    if (const auto pod = parse_pod(item, {})) use(*pod);
  }
}

#include "areas/admission/barrier/servers/executing.h"

#include "kube/api/resource.h"
#include "support.h"

namespace inforce::admission {
namespace {

constexpr const char* kHeader = "PriorityLevelName, RequestIndexInQueue, ArriveTime, StartTime, Verb, APIPath,\n";

std::string row(int place, int second, std::string_view verb, std::string_view path) {
  return fmt::format("low, {}, 2024-01-01T00:00:0{}.123456789Z, , {}, {},\n", place, second, verb, path);
}

TEST(Executing, ListsWritesThatHaveLeftTheirQueue) {
  const std::string page = kHeader + row(-1, 0, "get", kRequestsPage) + row(-1, 1, "create", "/api") +
                           row(-1, 2, "list", "/api") + row(0, 3, "create", "/api") + row(-1, 4, "get, x", "/api");
  EXPECT_THAT(executing_writes(page).value(), ElementsAre(HasSubstr(":01."), HasSubstr(":04.")));
}

TEST(Executing, TrustsNoPageThatLacksItsOwnRequest) {
  EXPECT_FALSE(executing_writes(""));
  EXPECT_FALSE(executing_writes(kHeader));
  EXPECT_FALSE(executing_writes(kHeader + row(-1, 1, "create", "/api")));
  EXPECT_FALSE(executing_writes(kHeader + row(0, 0, "get", kRequestsPage)));
}

}  // namespace
}  // namespace inforce::admission

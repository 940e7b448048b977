#include "kube/api/list_page.h"

#include "support.h"

namespace inforce {
namespace {

TEST(ListPage, NoPartOfAPagePassesForAPage) {
  const std::string page = R"({"kind":"PodList","metadata":{"continue":"next"},"items":[{"a":{"b":1}},{"c":"}"}]})";
  for (std::size_t length = 0; length < page.size(); ++length) {
    std::string part = page.substr(0, length);
    EXPECT_FALSE(parse_list_page(JsonView(part)).has_value()) << part;
  }
  std::string whole = page;
  const ListPage parsed = ok(parse_list_page(JsonView(whole)));
  EXPECT_EQ(parsed.continue_token, "next");
  EXPECT_EQ(parsed.items.at(1).text(), R"({"c":"}"})");
  std::string foreign = R"({"status":"ok"})";
  EXPECT_THAT(error_of(parse_list_page(JsonView(foreign))), HasSubstr("not a Kubernetes list"));
}

}  // namespace
}  // namespace inforce

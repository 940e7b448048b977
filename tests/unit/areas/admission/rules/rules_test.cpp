#include "areas/admission/rules/rules.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(Rules, ARotatedAuthorityIsNoChange) {
  const Value rule = yaml(R"(metadata:
  generation: 3
  creationTimestamp: "2024-01-01T00:00:00Z"
  managedFields:
  - {time: "2024-02-01T00:00:00Z", fieldsV1: {"f:webhooks": {"k:a": {"f:rules": {}}}}}
  - {time: "2024-03-01T00:00:00Z", fieldsV1: {"f:webhooks": {"k:a": {"f:clientConfig": {"f:caBundle": {}}}}}})");
  EXPECT_EQ(last_change_of(rule), parse_time("2024-02-01T00:00:00Z"));
}

}  // namespace
}  // namespace inforce::admission

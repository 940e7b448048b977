#include "areas/rollout/api/fingerprint.h"

#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Fingerprint, GoesByMeaningAndNeverChanges) {
  const std::string plain =
      fingerprint_of(yaml("{metadata: {labels: {a: b}}, spec: {limits: {memory: 1M}, image: x}}"));
  EXPECT_EQ(plain, "k8chz87qbhxbhs");
  EXPECT_EQ(plain, fingerprint_of(yaml("{spec: {image: x, limits: {memory: '1000000'}}, metadata: {creationTimestamp: "
                                       "null, labels: {a: b, pod-template-hash: h}}}")));
  EXPECT_NE(plain, fingerprint_of(yaml("{metadata: {labels: {a: b}}, spec: {limits: {memory: 1Mi}, image: x}}")));
  EXPECT_NE(fingerprint_of(yaml("spec: {args: [a, b]}")), fingerprint_of(yaml("spec: {args: [b, a]}")));
}

}  // namespace
}  // namespace inforce::rollout

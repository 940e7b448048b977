#include "base/document/field.h"

#include "support.h"

namespace inforce {
namespace {

TEST(Field, ErrorsNameFileLineAndFieldButNoValue) {
  const Value document = ok(read_document("f.yaml", "a: 1\nuser: s3cret\ncount: '12'\nage: 12h\n"));
  const Field root("f.yaml", document);
  EXPECT_EQ(ok(root["count"].integer()), 12);
  EXPECT_EQ(ok(root["absent"]["deeper"].text()), "");
  EXPECT_EQ(error_of(root["age"].integer()), "f.yaml:4: age: expected a whole number, found text");
  EXPECT_EQ(error_of(root["user"]["token"].text()), "f.yaml:2: user: expected a mapping, found text");
  EXPECT_THAT(error_of(root.allow_only({"a", "user", "count"})), HasSubstr("f.yaml:4: age: unknown field"));
}

}  // namespace
}  // namespace inforce

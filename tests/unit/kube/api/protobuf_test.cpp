#include "kube/api/protobuf.h"

#include "kube/api/protobuf_page.h"
#include "support.h"

namespace inforce::protobuf {
namespace {

using namespace std::string_literals;

std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
}

std::string json_of(const std::string& bytes, const Message& message) {
  std::string json;
  const Status written = append_json(bytes, message, json);
  return written ? json : "broken";
}

TEST(Protobuf, BytesThatAreNoUtf8StillGiveJson) {
  EXPECT_EQ(json_of(field(1, "a\xff\"\0"s), {{1, "m"}}), "{\"m\":\"a\uFFFD\\\"\\u0000\"}");
}

TEST(Protobuf, AFieldOfAnotherTypeOrOutOfOrderIsRefused) {
  EXPECT_EQ(json_of("\x08\x01", {{1, "a"}}), "broken");
  EXPECT_EQ(json_of(field(1, "x"), {{1, "a", Field::Type::kInteger}}), "broken");
  EXPECT_EQ(json_of(field(2, "x") + field(1, "y"), {{1, "a"}, {2, "b"}}), "broken");
}

TEST(Protobuf, OnlyTheTopOfManagedFieldsSaysWhoOwnsTheSpec) {
  const auto owned = [](const std::string& raw) {
    return json_of(field(1, field(1, raw)), {{1, "f", Field::Type::kManagedFields}});
  };
  EXPECT_EQ(owned(R"({"f:metadata":{"k:{\"}\"":{},"f:spec":{}}})"), R"({"f":{}})");
  EXPECT_EQ(owned(R"({"f:metadata":{"k:{\"{\"":{}},"f:spec":{"f:a":{}}})"), R"({"f":{"f:spec":{}}})");
}

std::string reply_of(const std::string& kind, const std::string& object) {
  return "k8s\0"s + field(1, field(2, kind)) + field(2, object);
}

TEST(Protobuf, AListIsOneOnlyWithItsLastByteButNamesTheNextBeforeItsItems) {
  const std::string items = field(2, field(1, "a")) + field(2, field(1, "b") + field(2, "dropped"));
  const std::string reply = reply_of("PodList", field(1, field(3, "more")) + items);
  const Message item{{1, "m"}};
  std::string json;
  PageReader reader(item, json);
  for (std::size_t size = 0; size < reply.size(); ++size) {
    EXPECT_FALSE(reader.page()) << size;
    EXPECT_EQ(reader.continue_token(), size < reply.size() - items.size() ? "" : "more") << size;
    reader.feed(reply.substr(size, 1));
  }
  const ListPage page = ok(reader.page());
  EXPECT_EQ(page.continue_token, "more");
  ASSERT_EQ(page.items.size(), 2);
  EXPECT_EQ(page.items[0].text(), R"({"m":"a"})");
  EXPECT_EQ(page.items[1].text(), R"({"m":"b"})");
}

TEST(Protobuf, WhatIsNoListOrHasABrokenItemIsRefused) {
  const Message item{{1, "m"}};
  for (const std::string& reply :
       {reply_of("Status", field(2, field(1, "a"))), reply_of("PodList", ""), reply_of("PodList", field(2, "\x08\x01")),
        reply_of("PodList", "\x12\x03") + field(1, "a"), "k9s" + reply_of("PodList", field(1, "")).substr(3)}) {
    std::string json;
    PageReader reader(item, json);
    reader.feed(reply);
    EXPECT_FALSE(reader.page()) << testing::PrintToString(reply);
  }
}

}  // namespace
}  // namespace inforce::protobuf

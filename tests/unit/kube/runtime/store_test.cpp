#include "kube/runtime/store.h"

#include "support.h"

namespace inforce {
namespace {

class StoreTest : public testing::Test {
 protected:
  using Type = WatchEvent::Type;

  // The store files each object's name under the owner that the name starts with.
  void send(Type type, const std::string& name, const std::string& owner, bool is_readable = true) {
    std::string text = fmt::format(R"({{"metadata":{{"uid":"u-{0}","name":"{1}/{0}"}}{2}}})", name, owner,
                                   is_readable ? "" : fmt::format(R"(,"{}":"too large")", kUnreadable));
    ok(store_.take(type, JsonView(text)));
  }

  std::vector<std::string> changed_;
  int complaints_ = 0;
  Store<std::string> store_{{.cut_down = [](const Value& object) { return name_of(object); },
                             .key_of = [](const std::string& name) { return name.substr(0, name.find('/')); },
                             .on_change = [this](const std::string& key) { changed_.push_back(key); },
                             .on_listed = [] {},
                             .on_unreadable = [this](const Value&) { ++complaints_; }}};
};

TEST_F(StoreTest, AnObjectThatMovesChangesBothKeys) {
  send(Type::kAdded, "set", "a");
  send(Type::kModified, "set", "b");
  EXPECT_THAT(changed_, ElementsAre("a", "a", "b"));
  EXPECT_THAT(store_.under("a"), IsEmpty());
  EXPECT_THAT(store_.under("b"), ElementsAre("b/set"));
}

TEST_F(StoreTest, AKeyHoldsNothingOfALongerOne) {
  send(Type::kAdded, "one", "web");
  send(Type::kAdded, "two", "web-2");
  EXPECT_THAT(store_.under("web"), ElementsAre("web/one"));
}

TEST_F(StoreTest, WhatANewListLeavesOutIsGone) {
  send(Type::kAdded, "kept", "a");
  send(Type::kAdded, "gone", "b");
  store_.end_list();
  changed_.clear();
  store_.begin_list();
  send(Type::kAdded, "kept", "a");
  EXPECT_FALSE(store_.is_whole());
  store_.end_list();
  EXPECT_TRUE(store_.is_whole());
  EXPECT_EQ(store_.size(), 1U);
  EXPECT_THAT(changed_, testing::Contains("b"));
}

TEST_F(StoreTest, AnUnreadableObjectIsToldOfOnceAndCountedUntilItGoes) {
  send(Type::kAdded, "deep", "a", false);
  store_.begin_list();
  send(Type::kAdded, "deep", "a", false);
  store_.end_list();
  EXPECT_EQ(complaints_, 1);
  EXPECT_EQ(store_.unreadable(), 1U);
  send(Type::kDeleted, "deep", "a", false);
  EXPECT_EQ(store_.unreadable(), 0U);
}

}  // namespace
}  // namespace inforce

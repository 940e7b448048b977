#include "kube/api/trimmer.h"

#include <nlohmann/json.hpp>

#include "kube/api/object.h"
#include "property.h"
#include "support.h"

namespace inforce {
namespace {

using Json = nlohmann::json;

Mask mask_of_a_list() {
  Mask item = Mask::of_identity();
  item.keep({"a", "b"});
  item.keep({"c"});
  item.keep({"notes"}).room = Room::kExpendable;
  return {.fields = {item.under("items")}};
}

std::string trimmed(std::string_view text, std::size_t piece = 1000) {
  Trimmer trimmer(mask_of_a_list());
  for (std::size_t start = 0; start < text.size(); start += piece) trimmer.feed(text.substr(start, piece));
  return trimmer.text;
}

Json any_json(int depth) {
  const int kind = *rc::gen::resize(100, rc::gen::inRange(0, depth == 0 ? 1 : 4));
  if (kind == 0) return *rc::gen::element<Json>(nullptr, true, -1.5, "", "\\", "\"}],", "é");
  Json made = kind == 1 ? Json::array() : Json::object();
  for (int count = *rc::gen::element(0, 1, 2, 3); count > 0; --count)
    (kind == 1 ? made[made.size()] : made[*rc::gen::element("a", "b", "c", "d\"")]) = any_json(depth - 1);
  return made;
}

Json sifted(Json value, const Mask& mask) {
  if (mask.fields.empty() || !value.is_structured()) return value;
  Json kept = value.is_array() ? Json::array() : Json::object();
  for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
    kept.push_back(sifted(value[index], mask));
  for (const Mask& field : mask.fields) {
    if (value.contains(field.key)) kept[field.key] = sifted(value[field.key], field);
  }
  return kept;
}

TEST(Trimmer, KeepsWhatTheMaskNamesHoweverTheBytesArrive) {
  expect_property([] {
    const Json list{{"items", Json::array({any_json(4), any_json(2)})}, {"other", any_json(2)}};
    const std::string kept = trimmed(list.dump(*rc::gen::element(-1, 1)), *rc::gen::element(1, 2, 7, 1000));
    RC_ASSERT(Json::parse(kept).dump() == sifted(list, mask_of_a_list()).dump());
  });
}

TEST(Trimmer, SetsAsideOnlyTheObjectThatIsTooDeepOrTooLarge) {
  const std::string deep = std::string(210, '[') + std::string(210, ']');
  const std::string wide = Json(std::vector<int>(3000)).dump();
  const std::string large = Json(std::string(70'000, 'x')).dump();
  for (const auto& [part, trouble] :
       std::vector<std::pair<std::string, std::string>>{{"\"c\":" + deep, "nested more than 200"},
                                                        {"\"unread\":" + deep, "nested more than 200"},
                                                        {"\"a\":" + deep, "nested more than 200"},
                                                        {"\"c\":" + wide, "its c is larger than 64 KiB or 2000 values"},
                                                        {R"("a":{"b":)" + large + "}", "its a.b is larger"},
                                                        {"\"unread\":" + large, ""},
                                                        {"\"notes\":" + wide, ""}}) {
    const std::string kept = trimmed(R"({"items":[{)" + part + R"(,"metadata":{"name":"bad"}},{"c":1}]})");
    EXPECT_LT(kept.size(), 200);
    const Json items = Json::parse(kept)["items"];
    EXPECT_EQ(items[0]["metadata"]["name"], "bad");
    EXPECT_EQ(items[0].contains(kUnreadable), !trouble.empty());
    EXPECT_THAT(items[0].value(std::string(kUnreadable), ""), HasSubstr(trouble));
    EXPECT_EQ(items[1].dump(), R"({"c":1})");
  }
}

TEST(Trimmer, GivesNothingOfWhatIsNoObject) {
  for (const char* text : {"[]", "<html>", "{]", "{}{}", "{1:2}"}) EXPECT_EQ(trimmed(text), "") << text;
}

}  // namespace
}  // namespace inforce

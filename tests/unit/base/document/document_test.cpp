#include "base/document/document.h"

#include "support.h"

namespace inforce {
namespace {

std::string as_json(const std::string& text) {
  std::string json = to_json(ok(read_document("f.yaml", text)));
  std::erase(json, '\n');
  return json;
}

std::string refusal(const std::string& text) { return error_of(read_document("f.yaml", text)); }

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

TEST(Document, TypesScalarsByYaml11) {
  EXPECT_EQ(as_json("[yes, No, on, y, ~, 'yes', 010, 0x1f, 1_000, .5, +1, 1e3, 12h, !!str 5, 2024-01-01]"),
            R"([true,false,true,true,null,"yes",8,31,1000,0.5,1,1000,"12h","5","2024-01-01"])");
}

TEST(Document, MergesWithOwnKeysAndEarlierSourcesFirst) {
  EXPECT_EQ(as_json("- &a {x: 1, z: 1}\n- &b {x: 2, w: 2}\n- {<<: [*a, *b], z: 3}\n- {'<<': 1}"),
            R"([{"x":1,"z":1},{"x":2,"w":2},{"z":3,"x":1,"w":2},{"<<":1}])");
}

TEST(Document, ReadsEveryEncodingAlike) {
  const std::string expected = "{\"a\":\"é😀\"}";
  EXPECT_EQ(as_json("\xEF\xBB\xBF# note\r\na: é😀\r\n"), expected);
  EXPECT_EQ(as_json(utf16(u"\uFEFFa: é😀\r\n", false)), expected);
  EXPECT_EQ(as_json(utf16(u"\uFEFF{\"a\": \"é😀\"}", true)), expected);
  EXPECT_THAT(refusal(utf16(u"a: b", false)), HasSubstr("byte-order mark"));
  EXPECT_EQ(as_json("{\n\t\"a\": \"\\u00e9\\ud83d\\ude00\"}"), expected);
  EXPECT_EQ(as_json("{a: é😀,}"), expected);
}

TEST(Document, ReadsStreamsAndPassesOverEmptyDocuments) {
  for (const char* text :
       {"---\n# none\n---\na: 1\n---\n---\na: 2\n", R"({"a":1} {"a":2})", "{\"a\":1}\n---\n{\"a\":2}"}) {
    std::vector<std::string> seen;
    auto input = TextReader::from_memory("f", text);
    ok(read_documents(input, {.on_document = [&](Value&& node) {
                        seen.push_back(node.find("a")->text);
                        return Status{};
                      }}));
    EXPECT_THAT(seen, ElementsAre("1", "2")) << text;
  }
}

TEST(Document, NamesCommonSlips) {
  for (const auto& [text, start] : std::vector<std::pair<std::string, std::string>>{
           {"a:\n\tb: 1\n", "f.yaml:2: the line is indented with a tab"},
           {"a:\n  b: 1\n\tc: 1\n", "f.yaml:3: the line is indented with a tab"},
           {"a:\n\u00A0\u00A0b: 1\n", "f.yaml:2: the line has a no-break space"},
           {"a: 1\nb:\u00A02\nc: 3\n", "f.yaml:2: the line has a no-break space"},
           {"```yaml\na: 1\n```\n", "f.yaml:1: the line is a Markdown fence"},
           {"a: 1\n```\n", "f.yaml:2: the line is a Markdown fence"},
           {"a: 1\nselector: !keep\n", "f.yaml:2: a value that starts with ! is a YAML tag"},
           {"selector: !keep,a=b\n", "f.yaml:1: a value that starts with ! is a YAML tag"}})
    EXPECT_THAT(refusal(text), testing::StartsWith(start)) << text;
  EXPECT_EQ(as_json("a: |\n  ```\n  \tb\nc: '\u00A0'\n"), "{\"a\":\"```\\u000a\\u0009b\\u000a\",\"c\":\"\u00A0\"}");
}

TEST(Document, NamesTheLineAndTheCause) {
  EXPECT_EQ(refusal("a: 1\nb: 2\na: 3\n"), "f.yaml:3: the key \"a\" is already on line 1");
  EXPECT_EQ(refusal("a: 1\nb: *c\n"), "f.yaml:2: no anchor is named \"c\"");
  EXPECT_THAT(refusal("a: 1\nb: 'open\n"), HasSubstr("quoted scalar that starts on line 2"));
  EXPECT_THAT(refusal("a: 1\nb: 2\nc: \xE9\n"), HasSubstr("f.yaml:3: not UTF-8"));
  EXPECT_THAT(refusal("a: 1\n---\nb: 2\n"), HasSubstr("f.yaml:3: expected one document"));
}

TEST(Document, RefusesInputPastItsLimits) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(refusal(bomb), HasSubstr("aliases"));
  EXPECT_THAT(refusal(std::string(10'000, '[')), HasSubstr("deeper than 200"));
  EXPECT_THAT(refusal("a: " + std::string(17 << 20, 'x')), HasSubstr("larger than the limit of 16 MiB"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("no anchor"));
}

TEST(Document, ALongListIsNotHeldWhole) {
  std::string text = "items:\n";
  for (int item = 0; item < 20; ++item) text += "- " + std::string(1 << 20, 'x') + "\n";
  int items = 0;
  auto input = TextReader::from_memory("f", text);
  ok(read_documents(input, {.on_document = [](Value&&) { return Status{}; },
                            .on_item = [&](const Value&, const Value&) { return Result<bool>(++items > 0); }}));
  EXPECT_EQ(items, 20);
}

}  // namespace
}  // namespace inforce

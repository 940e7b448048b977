#include "base/quantity.h"

#include "property.h"
#include "support.h"

namespace inforce {
namespace {

std::string exact(std::string_view text) { return ok(Quantity::parse(text)).exact_text(); }

TEST(Quantity, TakesEverySuffixExactly) {
  const std::vector<std::pair<std::string, std::string>> cases{{"1n", "0.000000001"},
                                                               {"5u", "0.000005"},
                                                               {"500m", "0.5"},
                                                               {"0.1", "0.1"},
                                                               {"+2k", "2000"},
                                                               {"100M", "100000000"},
                                                               {"1.5G", "1500000000"},
                                                               {"1E", "1000000000000000000"},
                                                               {"128Mi", "134217728"},
                                                               {"0.5Ki", "512"},
                                                               {"1.1Gi", "1181116006.4"},
                                                               {"1e3", "1000"},
                                                               {"12E-2", "0.12"},
                                                               {"1e+2", "100"},
                                                               {"-1.5", "-1.5"},
                                                               {".5", "0.5"},
                                                               {"5.", "5"},
                                                               {"000", "0"}};
  for (const auto& [text, value] : cases) EXPECT_EQ(exact(text), value) << text;
}

TEST(Quantity, RoundsUp) {
  EXPECT_EQ(exact("0.1n"), "0.000000001");
  EXPECT_EQ(exact("1e-99999999"), "0.000000001");
  EXPECT_EQ(ok(Quantity::parse("1001u")).millis(), 2);
  EXPECT_EQ(ok(Quantity::parse("1.1Gi")).units(), 1'181'116'007);
}

TEST(Quantity, CapsWhatIsTooLarge) {
  EXPECT_EQ(exact("100Ei"), "9223372036854775807");
  EXPECT_EQ(ok(Quantity::parse("1e99999")).millis(), INT64_MAX);
  EXPECT_EQ(exact("0e99999"), "0");
}

TEST(Quantity, RefusesWhatIsNotOne) {
  for (const char* text : {"", "1K", "1mi", "1 Gi", "1GB", "1e", "1e+-2", "1.2.3", "0x10", "1,5", "--1"}) {
    EXPECT_THAT(error_of(Quantity::parse(text)), HasSubstr("expected a quantity")) << text;
  }
}

TEST(Quantity, SumsAreExactAndTheirTextParsesBack) {
  expect_property([](std::uint32_t millis, std::uint32_t kibibytes) {
    const Quantity sum =
        ok(Quantity::parse(fmt::format("{}m", millis))) + ok(Quantity::parse(fmt::format("{}Ki", kibibytes)));
    RC_ASSERT(sum.millis() == millis + std::int64_t{kibibytes} * 1'024'000);
    RC_ASSERT(ok(Quantity::parse(sum.exact_text())) == sum);
  });
}

TEST(Quantity, IsShownInUnitsThatPeopleUse) {
  EXPECT_EQ(format_bytes(134'217'728), "128Mi");
  EXPECT_EQ(format_bytes(1'610'612'736), "1.5Gi");
  EXPECT_EQ(format_bytes(Bytes{1100} << 20), "1100Mi");
  EXPECT_EQ(format_bytes(100'000'000), "100M");
  EXPECT_EQ(format_bytes(99'999'744), "~95.4Mi");
  EXPECT_EQ(format_millicores(1500), "1500m");
  EXPECT_EQ(format_millicores(2000), "2 CPUs");
}

}  // namespace
}  // namespace inforce

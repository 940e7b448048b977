#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace inforce {

// RapidCheck with a fixed seed, so that every run tries the same cases.
template <class Property>
void expect_property(Property property) {
  rc::detail::TestParams params;
  params.seed = 20'240'501;
  params.maxSuccess = 2000;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace inforce

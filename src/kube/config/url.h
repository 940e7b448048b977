// The parts of a server's or a proxy's URL.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace inforce {

struct Url {
  std::string scheme;
  std::string user;      // decoded
  std::string password;  // decoded
  std::string host;      // an IPv6 address keeps its brackets
  std::string port;      // the scheme's own, if none was given
  std::string path;      // still encoded, with no trailing slash

  // The error never quotes the text, which may hold a password.
  static Result<Url> parse(const std::string& text, std::string_view default_scheme);

  [[nodiscard]] std::string authority() const { return host + ":" + port; }
  // With no credentials, so fit for messages.
  [[nodiscard]] std::string text() const { return scheme + "://" + authority() + path; }
};

}  // namespace inforce

// A private certificate authority, and the serving certificates that it signs.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace inforce {

struct KeyPair {
  std::string certificate;  // both in PEM
  std::string key;
  Time expiry;
};

Result<KeyPair> make_authority(Time now, std::chrono::seconds lifetime);
// For a host name or an IP address. It lasts as long as its authority.
Result<KeyPair> make_serving_pair(const KeyPair& authority, const std::string& host, Time now);

// Fails unless the two belong together.
Result<KeyPair> read_key_pair(std::string certificate, std::string key);

}  // namespace inforce

// When the certificates in a webhook's caBundle are valid. No I/O.
#pragma once

#include <string_view>
#include <vector>

#include "base/time.h"

namespace inforce::admission {

struct Validity {
  Time from;
  Time until;
};

// As the API server does, it passes over blocks that are not certificates or can't be parsed.
std::vector<Validity> certificates_in(std::string_view pem);

}  // namespace inforce::admission

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

inline void require(bool holds) {
  if (!holds) std::abort();
}

// Each target defines this.
void fuzz(const std::string& text);

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz(std::string(reinterpret_cast<const char*>(data), size));
  return 0;
}

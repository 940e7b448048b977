// A webhook's own answer is lost if it allows, fails open, or comes after a rule that denies. So its backend is tried
// through a twin: a mutating sentinel with the same address and authority, which is asked first and fails closed.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/probes/sentinel_manifests.h"
#include "areas/admission/barrier/release/rule_version.h"

namespace inforce::admission {

struct Twin {
  std::size_t rule;
  std::string webhook;  // the original's name
  std::string name;
  std::size_t carrier;
  // Its carrier is a whole object that the original matches, so the backend has no cause to fail on it.
  bool must_be_understood = false;
};

struct Twins {
  std::vector<Twin> twins;
  std::vector<Witness> carriers;  // the first is `fallback`
};

// Chooses for each webhook of the release an object that it matches: a witness, or else a sample, which goes in the
// namespace of `fallback` if that will do. Where there is none that we may create, it gets `fallback` itself.
Twins plan_twins(Client& client, const Release& release, Carriers witnesses, const Witness& fallback);

Value twins_configuration(const Twins& twins, const Release& release, const std::string& name,
                          const std::string& label_value, const std::string& marker);

}  // namespace inforce::admission

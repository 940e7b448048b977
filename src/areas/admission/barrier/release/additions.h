// What a cloud or an operator adds to a webhook configuration after it is written. It must be told from what an older
// version of the file has left, which would exempt what this one does not. No I/O.
#pragma once

#include <string>
#include <vector>

#include "base/document/document.h"

namespace inforce::admission {

struct Amended {
  Value object;                        // the declared one, with the additions
  std::vector<std::string> additions;  // in words
};

// A part of the stored object counts as added if AKS is known to add it, or if a controller wrote it and no earlier
// file is known to have had it.
Amended with_additions(Value declared, const Value& stored);

// With no file to go by, only these can be told.
std::vector<std::string> additions_of_clouds(const Value& stored);

// Whether this name in managedFields is of a tool that stores what files say.
bool applies_files(const std::string& manager);

// Notes on the object what its file declares, so that the next `apply` can tell that from an addition.
void record_as_applied(Value& object, const Value& declared);

}  // namespace inforce::admission

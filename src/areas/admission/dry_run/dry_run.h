// Creates that meet every admission rule and are never stored.
#pragma once

#include <string>

#include "base/document/document.h"
#include "kube/client/discovery.h"

namespace inforce::admission {

// Warnings are dropped, unless the caller takes them.
Request dry_run(const Collection& collection, const Value& object);

// Fails for a resource that can't be created, or that an aggregated server holds: that one runs admission by itself,
// and need not honour a dry run.
Status check_takes_dry_runs(Client& client, const ApiResource& resource);

}  // namespace inforce::admission

// A report as people and as programs read it.
#pragma once

#include <functional>
#include <string_view>

#include "report/report.h"

namespace inforce {

// Gets the text a piece at a time, so that a long report is never held twice.
using Output = std::function<void(std::string_view)>;

// One entry of `findings`, on one line.
std::string to_json_text(const Finding& finding);
void write_json(const Report& report, const Output& out);
void write_table(const Report& report, bool in_colour, const Output& out);

}  // namespace inforce

// A report as people and as programs read it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "check/report.h"

namespace inforce {

// Gets the text a piece at a time, so that a long report is never held twice.
using Output = std::function<void(std::string_view)>;

// Such as "5 drift, 3 in force".
std::string counts_in_words(const Report& report);
// One entry of `findings`, or of `notChecked`.
nlohmann::ordered_json to_entry(const Finding& finding);
nlohmann::ordered_json to_entry(const NotChecked& gap);
// On one line.
std::string to_json_text(const Finding& finding);
void write_json(const Report& report, const Output& out);
void write_table(const Report& report, bool in_colour, const Output& out);

// A finding whose verdict is drift, or among `fail_on`, is a failure. One that is unknown is an error.
void write_junit(const Report& report, const std::set<Verdict>& fail_on, const Output& out);
void write_prometheus(const Report& report, Time now, const Output& out);
void write_html(const Report& report, Time now, const Output& out);

}  // namespace inforce

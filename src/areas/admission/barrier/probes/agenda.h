// The probes that one server has yet to pass in one step. They take turns, so that one that is held stops no other.
#pragma once

#include <memory>
#include <vector>

#include "areas/admission/barrier/probes/probe.h"

namespace inforce::admission {

class Agenda {
 public:
  void add(std::unique_ptr<Probe> probe) { items_.push_back({std::move(probe)}); }
  [[nodiscard]] bool is_done() const { return items_.empty(); }

  // Null once each has had its turn.
  [[nodiscard]] Probe* current() const { return turn_ < items_.size() ? items_[turn_].probe.get() : nullptr; }
  void drop_current() { items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(turn_)); }
  void hold_current(Holds holds) { items_[turn_++].holds = std::move(holds); }
  void start_again() { turn_ = 0; }

  // Those of each probe's last turn.
  [[nodiscard]] Holds holds() const {
    Holds all;
    for (const Item& item : items_) all.insert(all.end(), item.holds.begin(), item.holds.end());
    return all;
  }

 private:
  struct Item {
    std::unique_ptr<Probe> probe;
    Holds holds;
  };

  std::vector<Item> items_;
  std::size_t turn_ = 0;
};

}  // namespace inforce::admission

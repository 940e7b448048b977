#include "kube/runtime/elector.h"

#include <unistd.h>

#include <array>
#include <random>

#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce {
namespace {

using Clock = EventLoop::Clock;
using std::chrono::seconds;

std::string make_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

std::string micro_time_now() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const Time whole = std::chrono::floor<seconds>(now);
  std::string text = format_time(whole);
  return text.insert(text.size() - 1, fmt::format(".{:06}", (now - whole).count()));
}

seconds duration_of(const Value& lease) {
  return seconds(parse_integer(lease["spec"]["leaseDurationSeconds"].text).value_or(0));
}

const std::string& holder_of(const Value& lease) { return lease["spec"]["holderIdentity"].text; }

}  // namespace

Elector::Elector(const Client& original, ElectorOptions options)
    : client_(original, original.config().endpoint),
      options_(std::move(options)),
      identity_(make_identity()),
      next_(original.loop()),
      expiry_(original.loop()) {
  read();
}

Collection Elector::leases() const { return Collection(resources::kLeases, options_.namespace_name); }

void Elector::read() {
  request_ = client_.start_fetch(leases().get(options_.name, {.timeout = Duration(options_.duration) / 4}),
                                 [this](ApiResult<std::string> reply) { on_read(to_object(std::move(reply))); });
}

void Elector::on_read(const ApiResult<Value>& lease) {
  if (!lease && !lease.error().is_not_found()) {
    again(&lease.error());
    return;
  }
  const Value seen = lease.value_or(Value{});
  // A Lease that was deleted may still have a holder who doesn't know yet.
  if (seen["metadata"]["resourceVersion"].text != lease_["metadata"]["resourceVersion"].text) {
    changed_at_ = Clock::now();
    if (lease) lease_ = seen;
    lease_.set("metadata", seen["metadata"]);
  }
  const bool is_free = holder_of(lease_).empty() || Clock::now() >= changed_at_ + duration_of(lease_);
  if (is_free || holder_of(lease_) == identity_) {
    write(seen);
  } else {
    set_leader(false);
    again();
  }
}

void Elector::write(Value lease) {
  const bool exists = lease.is_set();
  lease.ensure("metadata").set("name", options_.name);
  Value& spec = lease.ensure("spec");
  if (spec["holderIdentity"].text != identity_) {
    spec.set_number("leaseTransitions", parse_integer(spec["leaseTransitions"].text).value_or(-1) + 1);
    spec.set("acquireTime", micro_time_now());
  }
  spec.set("holderIdentity", identity_);
  spec.set_number("leaseDurationSeconds", options_.duration.count());
  spec.set("renewTime", micro_time_now());
  const auto until = Clock::now() + Duration(options_.duration) * 2 / 3;
  request_ = client_.start_fetch(
      leases().create_or_replace(exists, options_.name, to_json(lease), {.timeout = Duration(options_.duration) / 4}),
      [this, until](ApiResult<std::string> reply) {
        auto written = to_object(std::move(reply));
        again(written || written.error().is_conflict() ? nullptr : &written.error());
        if (!written || Clock::now() >= until) return;
        lease_ = std::move(*written);
        leads_until_ = until;
        expiry_.set(std::chrono::floor<Duration>(until - Clock::now()), [this] { set_leader(false); });
        set_leader(true);
      });
}

void Elector::again(const ApiError* error) {
  if (error != nullptr) options_.on_error(*error);
  if (error != nullptr && error->status == 0) client_.drop_connections();
  next_.set(Duration(options_.duration) / 8, [this] { read(); });
}

void Elector::set_leader(bool is_leader) {
  if (std::exchange(is_leader_, is_leader) != is_leader) options_.on_change(is_leader);
}

void Elector::resign() {
  client_.cancel(request_);
  next_.cancel();
  expiry_.cancel();
  set_leader(false);
  Value patch{.kind = Value::Kind::kList};
  for (const auto& [operation, holder] : {std::pair("test", identity_), std::pair("replace", std::string())}) {
    Value& step = patch.children.emplace_back();
    step.set("op", operation);
    step.set("path", "/spec/holderIdentity");
    step.set("value", holder);
  }
  // If this fails, the Lease is not ours, or runs out by itself.
  std::ignore = client_.fetch_uninterrupted(
      leases().patch(options_.name, PatchType::kJson, to_json(patch), {.timeout = seconds(2)}));
}

bool looks_held(const Value& lease, Time now) {
  return !holder_of(lease).empty() && parse_time(lease["spec"]["renewTime"].text) > now - duration_of(lease);
}

}  // namespace inforce

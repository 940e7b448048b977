#include "areas/rollout/traffic/proxies.h"

#include <algorithm>

#include "areas/rollout/api/fields.h"
#include "base/text.h"
#include "base/version.h"

namespace inforce::rollout {
namespace {

constexpr Duration kQuickPause{60};
constexpr Duration kQuickFor = std::chrono::seconds(15);
constexpr Duration kSlowPause = std::chrono::seconds(1);
constexpr Duration kPauseOnceLoaded = std::chrono::seconds(10);
constexpr Duration kProbeTimeout = std::chrono::seconds(5);

Result<ProxyTarget> parse_target(std::string_view text) {
  if (text.starts_with("service/")) {
    const auto halves = split(text, ':');
    const auto parts = split(halves.front(), '/');
    if (halves.size() != 2 || parts.size() != 3 || !is_a_dns_name(parts[1]) || !is_a_dns_name(parts[2]) ||
        !is_a_dns_name(halves[1]))
      return fail("expected service/NAMESPACE/NAME:PORT, found {}", quote(text));
    return ProxyTarget{{}, std::string(parts[1]), std::string(parts[2]), std::string(halves[1])};
  }
  ProxyTarget target;
  for (const std::string_view address : split(text, ',')) {
    if (!address.starts_with("http://") && !address.starts_with("https://"))
      return fail("expected service/NAMESPACE/NAME:PORT, or URLs that start with http:// or https://");
    Url url = TRY(Url::parse(std::string(address), "http"));
    if (!url.user.empty() || !url.path.empty()) return fail("a proxy's URL may have neither a user nor a path");
    target.replicas.push_back({url.text(), std::move(url)});
  }
  if (target.replicas.empty()) return fail("names no proxy");
  return target;
}

// Nothing secret is sent, and the certificate is for the tenant's host, if for any.
Endpoint endpoint_for(const Url& url, const std::string& host) {
  return {.server = url, .tls_server_name = host, .skips_verification = true, .compresses = false};
}

}  // namespace

Result<Proxies> parse_proxies(const std::vector<std::string>& flags) {
  Proxies proxies;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == 0 || equals == std::string::npos) return fail("expected CLASS=TARGET");
    const std::string name = flag.substr(0, equals);
    ProxyTarget target = TRY(parse_target(std::string_view(flag).substr(equals + 1)));
    if (!proxies.emplace(name, std::move(target)).second)
      return fail("{} is given twice; list all its replicas in one value, with commas", quote(name));
  }
  return proxies;
}

Result<std::vector<Replica>> replicas_in(const ProxyTarget& target, const Value& service, const Value& slices) {
  const auto& ports = service["spec"]["ports"].children;
  const auto port = std::ranges::find_if(
      ports, [&](const Value& one) { return one["name"].text == target.port || one["port"].text == target.port; });
  const std::string name = fmt::format("Service {}/{}", target.namespace_name, target.service);
  if (port == ports.end()) return fail("{} of --proxies does not exist, or has no port {}", name, target.port);
  const bool is_tls = (*port)["port"].text == "443" || (*port)["appProtocol"].text == "https" ||
                      is_among((*port)["name"].text, {"https", "websecure"});
  std::vector<Replica> replicas;
  for (const Value& slice : slices["items"].children) {
    const auto& own = slice["ports"].children;
    const auto same =
        std::ranges::find_if(own, [&](const Value& one) { return one["name"].text == (*port)["name"].text; });
    if (same == own.end()) continue;
    for (const Value& endpoint : slice["endpoints"].children) {
      const Value& is = endpoint["conditions"];
      if ((is["ready"].is_false() && !is["serving"].is_true()) || endpoint["addresses"].children.empty()) continue;
      const std::string& address = endpoint["addresses"].children[0].text;
      const Url url{.scheme = is_tls ? "https" : "http",
                    .host = contains(address, ":") ? "[" + address + "]" : address,
                    .port = (*same)["port"].text};
      const std::string& pod = endpoint["targetRef"]["name"].text;
      // A pod with two addresses is asked at one.
      if (pod.empty() || std::ranges::count(replicas, pod, &Replica::name) == 0)
        replicas.push_back({pod.empty() ? url.text() : pod, url});
    }
  }
  if (replicas.empty()) return fail("{} of --proxies has no ready endpoint", name);
  return replicas;
}

WitnessProbe::WitnessProbe(EventLoop& loop, const Url& url, std::string host, std::string path,
                           std::function<void()> on_change)
    : http_(loop, endpoint_for(url, host)),
      host_(std::move(host)),
      path_(std::move(path)),
      on_change_(std::move(on_change)),
      next_(loop) {}

void WitnessProbe::expect(const std::string& answer) {
  if (std::exchange(expected_, answer) == answer) return;
  lacking_since_ = EventLoop::Clock::now();
  ask();
}

std::string_view WitnessProbe::lack() const {
  if (is_silent_) return "does not answer for";
  return contains(location_, "//" + expected_) ? "" : "has not loaded";
}

void WitnessProbe::ask() {
  http_.cancel(request_);
  next_.cancel();
  HttpRequest request{.method = "GET",
                      .target = path_,
                      .headers = {{"User-Agent", fmt::format("inforce-witness/{}", kVersion)}},
                      .credential = std::make_shared<Credential>(),
                      .timeout = kProbeTimeout,
                      // That is the app's page.
                      .on_body = [](std::string_view /*piece*/) -> Status { return tl::unexpected(Error{"", true}); }};
  if (!host_.empty()) request.headers.emplace_back("Host", host_);
  request_ = http_.send(std::move(request), [this](const auto& reply) { take(reply); }).value_or(0);
}

void WitnessProbe::take(const Result<HttpReply, HttpError>& reply) {
  const std::string_view before = lack();
  const auto now = EventLoop::Clock::now();
  is_silent_ = !reply && !reply.error().is_from_server;
  location_ = reply && reply->status / 100 == 3 ? reply->location : "";
  if (before.empty()) lacking_since_ = now;
  next_.set(lack().empty()                     ? kPauseOnceLoaded
            : now - lacking_since_ < kQuickFor ? kQuickPause
                                               : kSlowPause,
            [this] { ask(); });
  if (lack() != before) on_change_();
}

}  // namespace inforce::rollout

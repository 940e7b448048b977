#include "areas/admission/lint/ca_bundle.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <ctime>
#include <memory>
#include <optional>

#include "base/text.h"

namespace inforce::admission {
namespace {

std::optional<Time> to_time(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) != 1) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::optional<Validity> read_certificate(std::string base64) {
  std::erase_if(base64, [](char c) { return c == ' ' || c == '\t'; });
  const std::string der = base64_decode(base64).value_or("");
  const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      d2i_X509(nullptr, &bytes, static_cast<long>(der.size())), &X509_free);
  const auto from = certificate ? to_time(X509_get0_notBefore(certificate.get())) : std::nullopt;
  const auto until = certificate ? to_time(X509_get0_notAfter(certificate.get())) : std::nullopt;
  ERR_clear_error();  // or curl would find it
  return from && until ? std::optional(Validity{*from, *until}) : std::nullopt;
}

}  // namespace

std::vector<Validity> certificates_in(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  std::vector<Validity> all;
  for (auto at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin)) {
    pem.remove_prefix(at + kBegin.size());
    const std::string_view body = pem.substr(0, pem.find('-'));
    if (!pem.substr(body.size()).starts_with("-----END CERTIFICATE-----")) continue;
    if (const auto validity = read_certificate(std::string(body))) all.push_back(*validity);
  }
  return all;
}

}  // namespace inforce::admission

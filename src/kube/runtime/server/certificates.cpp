#include "kube/runtime/server/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <random>

namespace inforce {
namespace {

template <class T, auto Free>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;
using Bio = Owned<BIO, &BIO_free>;
using Certificate = Owned<X509, &X509_free>;
using Key = Owned<EVP_PKEY, &EVP_PKEY_free>;

// For an API server whose clock is behind ours.
constexpr std::chrono::hours kBackdating{1};

tl::unexpected<Error> failure(std::string_view what) {
  ERR_clear_error();  // or curl would find it
  return fail("{}", what);
}

Bio reader_of(const std::string& text) { return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))); }

int no_password(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) { return -1; }

Certificate parse_certificate(const std::string& pem) {
  return Certificate(PEM_read_bio_X509(reader_of(pem).get(), nullptr, &no_password, nullptr));
}

Key parse_key(const std::string& pem) {
  return Key(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, &no_password, nullptr));
}

std::string text_of(const Bio& bio) {
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

bool add_extension(X509* certificate, X509* issuer, int id, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION, &X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, &context, id, value));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool add_host(X509* certificate, const std::string& host) {
  const bool is_address = Owned<ASN1_OCTET_STRING, &ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str())) != nullptr;
  const Owned<GENERAL_NAMES, &GENERAL_NAMES_free> names(GENERAL_NAMES_new());
  GENERAL_NAME* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, is_address ? GEN_IPADD : GEN_DNS, host.c_str(), 0);
  return name != nullptr && sk_GENERAL_NAME_push(names.get(), name) > 0 &&
         X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT) == 1;
}

// With no authority, it makes one.
Result<KeyPair> make_pair(const KeyPair* authority, const std::string& host, Time now, Time expiry) {
  const Key key(EVP_EC_gen("P-256"));
  const Certificate certificate(X509_new());
  const Certificate parent = authority != nullptr ? parse_certificate(authority->certificate) : nullptr;
  const Key parent_key = authority != nullptr ? parse_key(authority->key) : nullptr;
  X509* own = certificate.get();
  X509* issuer = authority != nullptr ? parent.get() : own;
  if (!key || own == nullptr || issuer == nullptr) return failure("no key could be made");

  std::random_device random;
  const std::uint64_t serial = (std::uint64_t{random()} << 31U) + random() + 1;
  const std::string name = fmt::format("inforce {} {:x}", authority != nullptr ? "webhook" : "authority", serial);
  const Bio certificate_text(BIO_new(BIO_s_mem()));
  const Bio key_text(BIO_new(BIO_s_mem()));
  const bool is_made =
      X509_set_version(own, X509_VERSION_3) == 1 && ASN1_INTEGER_set_uint64(X509_get_serialNumber(own), serial) == 1 &&
      ASN1_TIME_set(X509_getm_notBefore(own), (now - kBackdating).time_since_epoch().count()) != nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(own), expiry.time_since_epoch().count()) != nullptr &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(own), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(own, X509_get_subject_name(issuer)) == 1 && X509_set_pubkey(own, key.get()) == 1 &&
      add_extension(own, issuer, NID_subject_key_identifier, "hash") &&
      (authority != nullptr ? add_extension(own, issuer, NID_ext_key_usage, "serverAuth") && add_host(own, host)
                            : add_extension(own, issuer, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
                                  add_extension(own, issuer, NID_key_usage, "critical,keyCertSign")) &&
      X509_sign(own, authority != nullptr ? parent_key.get() : key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(certificate_text.get(), own) == 1 &&
      PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1;
  if (!is_made) return failure("no certificate could be made");
  ERR_clear_error();
  return KeyPair{text_of(certificate_text), text_of(key_text), expiry};
}

}  // namespace

Result<KeyPair> make_authority(Time now, std::chrono::seconds lifetime) {
  return make_pair(nullptr, "", now, now + lifetime);
}

Result<KeyPair> make_serving_pair(const KeyPair& authority, const std::string& host, Time now) {
  return make_pair(&authority, host, now, authority.expiry);
}

Result<KeyPair> read_key_pair(std::string certificate, std::string key) {
  const Certificate parsed = parse_certificate(certificate);
  const Key parsed_key = parse_key(key);
  std::tm parts{};
  if (!parsed || !parsed_key || X509_check_private_key(parsed.get(), parsed_key.get()) != 1 ||
      ASN1_TIME_to_tm(X509_get0_notAfter(parsed.get()), &parts) != 1)
    return failure("it is no certificate with its key");
  return KeyPair{std::move(certificate), std::move(key), Time(std::chrono::seconds(timegm(&parts)))};
}

}  // namespace inforce

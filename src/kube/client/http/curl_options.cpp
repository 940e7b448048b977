#include "kube/client/http/curl_options.h"

#include <unistd.h>

#include <filesystem>

#include "base/os/file.h"
#include "base/text.h"

namespace inforce {
namespace {

void set_blob(CURL* easy, CURLoption option, const std::string& bytes) {
  curl_blob blob{const_cast<char*>(bytes.data()), bytes.size(), CURL_BLOB_COPY};
  curl_easy_setopt(easy, option, bytes.empty() ? nullptr : &blob);
}

void set_path(CURL* easy, CURLoption option, const std::string& path) {
  curl_easy_setopt(easy, option, path.empty() ? nullptr : path.c_str());
}

// Where distributions keep their roots. The binary is copied between them, so this is decided at run time.
std::string system_roots() {
  if (std::string named = environment("SSL_CERT_FILE"); !named.empty()) return named;
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

// OpenSSL reads a folder only by hashed names, and Go reads every file in it. So these go to curl as one text.
std::string roots_with_those_of_ssl_cert_dir() {
  const std::string folders = environment("SSL_CERT_DIR");
  if (folders.empty()) return "";
  std::string roots = read_small_file(system_roots()).value_or("");
  for (const std::string_view folder : split(folders, ':')) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code dangling;
      const std::string text = entry->is_regular_file(dangling) ? read_small_file(entry->path()).value_or("") : "";
      if (text.find("-----BEGIN CERTIFICATE-----") != std::string::npos) roots += "\n" + text;
    }
  }
  return roots;
}

}  // namespace

void set_address(CURL* easy, const Endpoint& endpoint, const std::string& target, CurlList& headers,
                 CurlList& connect_to) {
  Url url = endpoint.server;
  if (!endpoint.tls_server_name.empty() && url.scheme == "https") {
    // curl verifies the URL's host. So the URL gets the TLS name, and the connection and Host keep the real one.
    connect_to.append("::" + url.authority());
    headers.append("Host: " + (url.port == "443" ? url.host : url.authority()));
    const bool is_ipv6 = endpoint.tls_server_name.find(':') != std::string::npos;
    url.host = is_ipv6 ? "[" + endpoint.tls_server_name + "]" : endpoint.tls_server_name;
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, connect_to.get());
  }
  curl_easy_setopt(easy, CURLOPT_URL, (url.text() + target).c_str());
  curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
}

void set_proxy(CURL* easy, const Endpoint& endpoint) {
  // Setting both keeps curl from reading the environment by its own rules.
  curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  curl_easy_setopt(easy, CURLOPT_PROXY, endpoint.proxy ? endpoint.proxy->text().c_str() : "");
  curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (endpoint.proxy && !endpoint.proxy->user.empty()) {
    // curl decodes these two once more.
    curl_easy_setopt(easy, CURLOPT_PROXYUSERNAME, url_encode(endpoint.proxy->user).c_str());
    curl_easy_setopt(easy, CURLOPT_PROXYPASSWORD, url_encode(endpoint.proxy->password).c_str());
  }
}

void set_tls(CURL* easy, const Endpoint& endpoint, const Credential& credential) {
  // A given authority is the only one trusted: curl would otherwise keep the system's beside it.
  const bool trusts_the_system = endpoint.authority_pem.empty() && !endpoint.skips_verification;
  const std::string file = trusts_the_system ? system_roots() : "";
  static const std::string more_roots = roots_with_those_of_ssl_cert_dir();
  const std::string& pem = trusts_the_system ? more_roots : endpoint.authority_pem;
  const long verifies = endpoint.skips_verification ? 0 : 1;

  curl_easy_setopt(easy, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  set_path(easy, CURLOPT_CAINFO, file);
  set_path(easy, CURLOPT_CAPATH, "");
  set_blob(easy, CURLOPT_CAINFO_BLOB, pem);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, verifies);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 2 * verifies);
  set_blob(easy, CURLOPT_SSLCERT_BLOB, credential.certificate_pem);
  set_blob(easy, CURLOPT_SSLKEY_BLOB, credential.key_pem);

  // As in client-go, an https proxy is held to the cluster's trust settings.
  if (!endpoint.proxy || endpoint.proxy->scheme != "https") return;
  set_path(easy, CURLOPT_PROXY_CAINFO, file);
  set_path(easy, CURLOPT_PROXY_CAPATH, "");
  set_blob(easy, CURLOPT_PROXY_CAINFO_BLOB, pem);
  curl_easy_setopt(easy, CURLOPT_PROXY_SSL_VERIFYPEER, verifies);
  curl_easy_setopt(easy, CURLOPT_PROXY_SSL_VERIFYHOST, 2 * verifies);
}

}  // namespace inforce

// Points one curl handle at an endpoint: address, proxy, trust and client certificate. Private to client/.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

#include "kube/config/config.h"
#include "kube/config/credentials.h"

namespace inforce {

class CurlList {
 public:
  void append(const std::string& text) { list_.reset(curl_slist_append(list_.release(), text.c_str())); }
  [[nodiscard]] curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, &curl_slist_free_all};
};

// The lists, the endpoint and the credential must outlive the transfer.
void set_address(CURL* easy, const Endpoint& endpoint, const std::string& target, CurlList& headers,
                 CurlList& connect_to);
void set_proxy(CURL* easy, const Endpoint& endpoint);
void set_tls(CURL* easy, const Endpoint& endpoint, const Credential& credential);

}  // namespace inforce

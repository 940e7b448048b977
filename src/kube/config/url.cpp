#include "kube/config/url.h"

#include <curl/curl.h>

#include <memory>

#include "base/text.h"

namespace inforce {
namespace {

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, &curl_free);
  return text;
}

}  // namespace

Result<Url> Url::parse(const std::string& text, std::string_view default_scheme) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), &curl_url_cleanup);
  const std::string whole = text.find("://") == std::string::npos ? fmt::format("{}://{}", default_scheme, text) : text;
  if (const auto code = curl_url_set(parsed.get(), CURLUPART_URL, whole.c_str(), CURLU_NON_SUPPORT_SCHEME);
      code != CURLUE_OK) {
    return fail("not a URL: {}", lowercase(curl_url_strerror(code)));
  }
  Url url{
      .scheme = lowercase(part_of(parsed.get(), CURLUPART_SCHEME)),
      .user = part_of(parsed.get(), CURLUPART_USER, CURLU_URLDECODE),
      .password = part_of(parsed.get(), CURLUPART_PASSWORD, CURLU_URLDECODE),
      .host = part_of(parsed.get(), CURLUPART_HOST),
      .port = part_of(parsed.get(), CURLUPART_PORT),
      .path = part_of(parsed.get(), CURLUPART_PATH),
  };
  if (url.port.empty()) url.port = url.scheme == "https" ? "443" : url.scheme == "http" ? "80" : "1080";
  url.path.erase(url.path.find_last_not_of('/') + 1);
  return url;
}

}  // namespace inforce

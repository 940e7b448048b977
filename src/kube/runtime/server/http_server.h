// A small HTTP and HTTPS server on a thread of its own. This keeps Boost.Beast, a heavy header, in one file.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "kube/api/mask.h"
#include "kube/runtime/server/certificates.h"

namespace inforce {

struct ServerRequest {
  std::string method;
  std::string path;  // without the query
  std::string body;
  bool is_encrypted = false;
};

struct ServerReply {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

class HttpServer {
 public:
  // `respond` runs on the server's thread. A body is JSON, and is cut down to `body_mask` while it arrives.
  explicit HttpServer(std::function<ServerReply(ServerRequest)> respond, Mask body_mask = Mask::of_identity());
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // HOST:PORT, where HOST is an IP address, localhost, or empty for all of the machine's.
  Status listen(const std::string& address, bool is_encrypted);
  // For connections from now on. Until the first, encrypted ones are dropped.
  Status use_certificate(const KeyPair& pair);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace inforce

#include "kube/runtime/server/http_server.h"

#include <pthread.h>

#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
// After <utility>, which Asio 1.81 needs and does not include.
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>

#include "base/text.h"
#include "kube/api/trimmer.h"

namespace inforce {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using Responder = std::function<ServerReply(ServerRequest)>;
using Next = std::function<void(beast::error_code, std::size_t)>;

// A review holds an object twice. The API server takes none of over 3 MiB, but may spell a byte as six.
constexpr std::size_t kMostBodyBytes = std::size_t{64} << 20;
constexpr std::size_t kMostKeptBytes = std::size_t{4} << 20;
constexpr std::size_t kLargeBodyBytes = std::size_t{64} << 10;
constexpr std::size_t kRecordBytes = std::size_t{16} << 10;  // the most that TLS hands over at once
constexpr std::size_t kMostConnections = 512;
constexpr std::chrono::seconds kHandshakeTime{10};
// Longer than the 90 s for which an API server keeps an idle connection, so that it is the one to close it.
constexpr std::chrono::seconds kIdleTime{120};

// Large bodies are read one at a time, the smallest first, which bounds the memory and delays no ordinary request.
class Turns {
 public:
  explicit Turns(asio::io_context& io) : patience_(io) {}

  // `start` gets the number with which its turn is to be ended.
  void ask(std::size_t bytes, std::function<void(std::size_t turn)> start) {
    waiting_.emplace(bytes, std::move(start));
    if (!is_taken_) end(turn_);
  }

  void end(std::size_t turn) {
    if (turn != turn_) return;
    ++turn_;
    is_taken_ = !waiting_.empty();
    if (!is_taken_) return;
    patience_.expires_after(kLongestTurn);
    patience_.async_wait([this, own = turn_](beast::error_code) { end(own); });
    waiting_.extract(waiting_.begin()).mapped()(turn_);
  }

 private:
  // A sender who is slower goes on beside the next.
  static constexpr std::chrono::milliseconds kLongestTurn{500};

  std::multimap<std::size_t, std::function<void(std::size_t)>> waiting_;
  std::size_t turn_ = 1;
  bool is_taken_ = false;
  asio::steady_timer patience_;
};

struct Service {
  Responder respond;
  Mask body_mask;
  Turns turns;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `context` is null for plain HTTP.
  Connection(tcp::socket socket, std::shared_ptr<asio::ssl::context> context, Service& service,
             std::shared_ptr<int> token)
      : context_(std::move(context)), plain_(std::move(socket)), service_(service), token_(std::move(token)) {
    if (context_) tls_.emplace(plain_, *context_);
    buffer_.reserve(kRecordBytes);
  }

  void start() {
    if (!tls_) {
      read();
      return;
    }
    plain_.expires_after(kHandshakeTime);
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](beast::error_code error) {
      if (!error) self->read();
    });
  }

 private:
  void read() {
    parser_.emplace().body_limit(kMostBodyBytes);
    plain_.expires_after(kIdleTime);
    read_some();
  }

  void read_some() {
    Next next = [self = shared_from_this()](beast::error_code error, std::size_t) { self->on_read(error); };
    tls_ ? http::async_read_some(*tls_, buffer_, *parser_, std::move(next))
         : http::async_read_some(plain_, buffer_, *parser_, std::move(next));
  }

  void on_read(beast::error_code error) {
    const bool is_the_header = !body_;
    if (is_the_header) body_.emplace(service_.body_mask);
    body_->feed(std::exchange(parser_->get().body(), {}));
    if (error == http::error::body_limit || body_->text.size() > kMostKeptBytes) {
      write({413, "the request is too large\n"}, false);
    } else if (error) {
      service_.turns.end(turn_);
    } else if (parser_->is_done()) {
      answer();
    } else if (const auto bytes = parser_->content_length().value_or(kMostBodyBytes);
               is_the_header && bytes > kLargeBodyBytes) {
      service_.turns.ask(bytes, [self = shared_from_this()](std::size_t turn) {
        self->turn_ = turn;
        self->read_some();
      });
    } else {
      read_some();
    }
  }

  void answer() {
    auto request = parser_->release();
    const std::string target(request.target());
    ServerReply reply;
    try {
      reply = service_.respond({std::string(request.method_string()), target.substr(0, target.find('?')),
                                std::move(body_->text), tls_.has_value()});
    } catch (const std::exception& error) {
      reply = {500, fmt::format("internal error: {}\n", error.what())};
    }
    if (request.method() == http::verb::head) reply.body.clear();
    write(std::move(reply), request.keep_alive());
  }

  void write(ServerReply reply, bool goes_on) {
    body_.reset();
    service_.turns.end(turn_);
    response_ = {static_cast<http::status>(reply.status), 11, std::move(reply.body)};
    response_.set(http::field::content_type, reply.content_type);
    if (reply.status == 429) response_.set(http::field::retry_after, "1");
    response_.keep_alive(goes_on);
    response_.prepare_payload();
    Next next = [self = shared_from_this(), goes_on](beast::error_code error, std::size_t) {
      if (!error && goes_on) self->read();
    };
    tls_ ? http::async_write(*tls_, response_, std::move(next)) : http::async_write(plain_, response_, std::move(next));
  }

  std::shared_ptr<asio::ssl::context> context_;
  beast::tcp_stream plain_;
  std::optional<beast::ssl_stream<beast::tcp_stream&>> tls_;
  Service& service_;
  std::shared_ptr<int> token_;  // its users are the open connections
  beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::optional<Trimmer> body_;
  std::size_t turn_ = 0;
  http::response<http::string_body> response_;
};

Result<tcp::endpoint> parse_address(const std::string& text) {
  const auto colon = text.rfind(':');
  const std::int64_t port = colon == std::string::npos ? 0 : parse_integer(text.substr(colon + 1)).value_or(0);
  std::string host = text.substr(0, colon);
  if (host.starts_with('[')) host = between(host, "[", "]");
  beast::error_code error;
  const auto address = asio::ip::make_address(host.empty() ? "::" : host == "localhost" ? "127.0.0.1" : host, error);
  if (error || port < 1 || port > 65535) return fail("expected HOST:PORT with an IP address, found {}", quote(text));
  return tcp::endpoint(address, static_cast<unsigned short>(port));
}

}  // namespace

class HttpServer::Engine {
 public:
  Engine(Responder respond, Mask body_mask)
      : service_{std::move(respond), std::move(body_mask), Turns(io_)}, thread_([this] { run(); }) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() {
    io_.stop();
    thread_.join();
  }

  Status listen(const std::string& address, bool is_encrypted) try {
    tcp::endpoint endpoint = TRY(parse_address(address));
    const auto acceptor = std::make_shared<tcp::acceptor>(io_);
    beast::error_code no_such_family;
    if (acceptor->open(endpoint.protocol(), no_such_family) && address.starts_with(':'))
      endpoint.address(asio::ip::address_v4::any());
    if (no_such_family) acceptor->open(endpoint.protocol());
    if (endpoint.address().is_v6()) acceptor->set_option(asio::ip::v6_only(false));
    acceptor->set_option(tcp::acceptor::reuse_address(true));
    acceptor->bind(endpoint);
    acceptor->listen();
    accept(acceptor, is_encrypted);
    return {};
  } catch (const boost::system::system_error& error) {
    return fail("can't listen on {}: {}", address, error.code().message());
  }

  Status use_certificate(const KeyPair& pair) try {
    auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
    context->use_certificate_chain(asio::buffer(pair.certificate));
    context->use_private_key(asio::buffer(pair.key), asio::ssl::context::pem);
    const std::lock_guard lock(mutex_);
    context_ = std::move(context);
    return {};
  } catch (const boost::system::system_error& error) {
    return fail("the certificate can't be used: {}", error.code().message());
  }

 private:
  void run() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const auto work = asio::make_work_guard(io_);
    io_.run();
  }

  void accept(const std::shared_ptr<tcp::acceptor>& acceptor, bool is_encrypted) {
    acceptor->async_accept([=, this](beast::error_code error, tcp::socket socket) {
      if (error) {  // such as too many open files, which would come again at once
        const auto pause = std::make_shared<asio::steady_timer>(io_, std::chrono::milliseconds(100));
        pause->async_wait([pause, acceptor, is_encrypted, this](beast::error_code) { accept(acceptor, is_encrypted); });
        return;
      }
      accept(acceptor, is_encrypted);
      const std::lock_guard lock(mutex_);
      if (std::cmp_greater(token_.use_count(), kMostConnections) || (is_encrypted && !context_)) return;
      if (socket.set_option(tcp::no_delay(true), error)) return;
      std::make_shared<Connection>(std::move(socket), is_encrypted ? context_ : nullptr, service_, token_)->start();
    });
  }

  std::shared_ptr<int> token_ = std::make_shared<int>();
  std::mutex mutex_;
  std::shared_ptr<asio::ssl::context> context_;
  asio::io_context io_;
  Service service_;
  std::thread thread_;
};

HttpServer::HttpServer(Responder respond, Mask body_mask)
    : engine_(std::make_unique<Engine>(std::move(respond), std::move(body_mask))) {}
HttpServer::~HttpServer() = default;

Status HttpServer::listen(const std::string& address, bool is_encrypted) {
  return engine_->listen(address, is_encrypted);
}
Status HttpServer::use_certificate(const KeyPair& pair) { return engine_->use_certificate(pair); }

}  // namespace inforce

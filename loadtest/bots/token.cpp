#include "loadtest/bots/token.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "protocol/bytes.hpp"
#include "protocol/text.hpp"
#include "protocol/url.hpp"

namespace hiroba::bots {
namespace {

constexpr std::chrono::minutes kTokenLifetime{5};
constexpr std::size_t kMaxSecretSize = 4096;

std::string token_segment(const nlohmann::json& object) {
  return wire::to_base64url(
      wire::as_bytes(object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
}

}  // namespace

std::string mint_token(const Plan& plan, std::string_view subject,
                       std::chrono::system_clock::time_point now) {
  nlohmann::json header{{"alg", "HS256"}};
  if (!plan.token_key_id.empty()) header["kid"] = plan.token_key_id;
  const std::string audience = plan.token_audience.empty()
                                   ? wire::to_base64url(*wire::parse_url(plan.target)->key)
                                   : plan.token_audience;
  const nlohmann::json claims{{"sub", subject},
                              {"aud", audience},
                              {"exp", std::chrono::system_clock::to_time_t(now + kTokenLifetime)}};
  const std::string body = token_segment(header) + '.' + token_segment(claims);
  const wire::Key signature =
      wire::hmac_sha256(wire::as_bytes(plan.token_secret), {wire::as_bytes(body)});
  return body + '.' + wire::to_base64url(signature);
}

std::string read_secret(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxSecretSize + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > kMaxSecretSize) {
    throw std::runtime_error(fmt::format("{} is too long to be a token secret", path));
  }
  // What an editor adds is no part of the secret.
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr const char* kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of(kSpace) + 1).erase(0, text.find_first_not_of(kSpace));
  if (text.empty()) throw std::runtime_error(fmt::format("{} holds no token secret", path));
  return text;
}

}  // namespace hiroba::bots

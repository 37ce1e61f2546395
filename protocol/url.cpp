#include "protocol/url.hpp"

#include "protocol/bytes.hpp"
#include "protocol/number.hpp"
#include "protocol/text.hpp"

namespace hiroba::wire {
namespace {

constexpr std::string_view kScheme = "hiroba://";
constexpr std::string_view kKeyParameter = "key=";

// Removes and returns what comes before the first `separator`, which goes too.
std::string_view cut_at(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

bool parse_authority(std::string_view text, Url& url) {
  if (text.starts_with('[')) {
    if (text.find(']') == std::string_view::npos) return false;
    url.host = cut_at(text, ']').substr(1);
    if (!cut_at(text, ':').empty()) return false;
  } else {
    url.host = cut_at(text, ':');
  }
  if (!is_label(url.host, 255) || url.host.find_first_of(" /[]") != std::string::npos) return false;
  if (text.empty()) return true;
  url.port = parse_number<std::uint16_t>(text).value_or(0);
  return url.port != 0;
}

}  // namespace

std::optional<Url> parse_url(std::string_view text) {
  if (text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  std::string_view authority = cut_at(text, '?');
  if (authority.ends_with('/')) authority.remove_suffix(1);

  Url url;
  if (!parse_authority(authority, url)) return std::nullopt;
  while (!text.empty()) {
    const std::string_view parameter = cut_at(text, '&');
    if (!parameter.starts_with(kKeyParameter)) continue;
    url.key = parse_key(parameter.substr(kKeyParameter.size()));
    if (!url.key) return std::nullopt;
  }
  return url;
}

std::string to_string(const Url& url) {
  const bool ipv6 = url.host.find(':') != std::string::npos;
  std::string text(kScheme);
  text += ipv6 ? '[' + url.host + ']' : url.host;
  text += ':' + std::to_string(url.port) + '/';
  if (url.key) text.append("?").append(kKeyParameter).append(to_base64url(*url.key));
  return text;
}

std::optional<Key> parse_key(std::string_view base64url) {
  const auto bytes = from_base64url(base64url);
  if (!bytes || bytes->size() != sizeof(Key)) return std::nullopt;
  return Reader(*bytes).fixed<Key>();
}

}  // namespace hiroba::wire

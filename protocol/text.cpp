#include "protocol/text.hpp"

#include <sodium.h>

#include "protocol/bytes.hpp"

namespace hiroba::wire {
namespace {

constexpr int kBase64Variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

bool all_code_points(std::string_view text, bool (*accept)(char32_t)) {
  for (Reader in(as_bytes(text)); !in.empty();) {
    const auto point = read_code_point(in);
    if (!point || !accept(*point)) return false;
  }
  return true;
}

}  // namespace

std::optional<char32_t> read_code_point(Reader& in) {
  const auto lead = in.fixed<std::uint8_t>();
  const int length = std::countl_one(lead);
  if (length == 0) return lead;
  if (length == 1 || length > 4) return std::nullopt;

  char32_t point = lead & (0x7f >> length);
  for (int i = 1; i < length; ++i) {
    const auto byte = in.fixed<std::uint8_t>();
    if ((byte & 0xc0) != 0x80) return std::nullopt;
    point = point << 6 | (byte & 0x3f);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  if (point < kSmallest[length] || point > 0x10ffff || surrogate) return std::nullopt;
  return point;
}

bool is_utf8(std::string_view text) {
  return all_code_points(text, [](char32_t) { return true; });
}

bool is_label(std::string_view text, std::size_t max_bytes) {
  return !text.empty() && text.size() <= max_bytes &&
         all_code_points(text, [](char32_t c) { return c >= 0x20 && (c < 0x7f || c > 0x9f); });
}

std::string_view cut_utf8(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string to_base64url(Bytes bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), kBase64Variant), '\0');
  sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(), kBase64Variant);
  text.pop_back();
  return text;
}

std::optional<std::vector<std::uint8_t>> from_base64url(std::string_view text) {
  if (text.empty()) return std::vector<std::uint8_t>{};
  // Where char is signed, libsodium 1.0.18 takes bytes past ASCII for digits.
  if (std::ranges::any_of(as_bytes(text), [](auto byte) { return byte >= 0x80; })) {
    return std::nullopt;
  }
  std::vector<std::uint8_t> bytes(text.size());
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size,
                        nullptr, kBase64Variant) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace hiroba::wire

// Checks and encodings for the text that crosses the wire.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/bytes.hpp"

namespace hiroba::wire {

// Nothing unless it is well-formed: no overlong form, no surrogate, not past U+10FFFF.
std::optional<char32_t> read_code_point(Reader& in);
bool is_utf8(std::string_view text);

// Fit to name a room or a user: 1 to `max_bytes` of UTF-8 with no control characters.
bool is_label(std::string_view text, std::size_t max_bytes);

// At most `max_bytes` of UTF-8 `text`, cut between characters.
std::string_view cut_utf8(std::string_view text, std::size_t max_bytes);

// The URL-safe alphabet, without padding.
std::string to_base64url(Bytes bytes);
std::optional<std::vector<std::uint8_t>> from_base64url(std::string_view text);

}  // namespace hiroba::wire

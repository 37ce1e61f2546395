// Decimal numbers in text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace hiroba::wire {

// Nothing unless all of `text` is one number that the type can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace hiroba::wire

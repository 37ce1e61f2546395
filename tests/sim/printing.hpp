// Include this in place of doctest, and a failed check shows the values that it compared.
#pragma once

#include <doctest/doctest.h>

#include "tests/sim/world.hpp"

namespace doctest {

template <class Code>
  requires std::same_as<Code, hiroba::Reason> || std::same_as<Code, hiroba::Status>
struct StringMaker<Code> {
  static String convert(Code code) { return std::string(to_string(code)).c_str(); }
};

template <>
struct StringMaker<std::string> {
  static String convert(const std::string& text) { return text.c_str(); }
};

template <class Rep, class Period>
struct StringMaker<std::chrono::duration<Rep, Period>> {
  static String convert(std::chrono::duration<double, std::milli> span) {
    return toString(span.count()) + " ms";
  }
};

template <>
struct StringMaker<hiroba::Vec3> {
  static String convert(hiroba::Vec3 v) {
    return String("(") + toString(v.x) + ", " + toString(v.y) + ", " + toString(v.z) + ")";
  }
};

template <class T>
struct StringMaker<std::optional<T>> {
  static String convert(const std::optional<T>& item) { return item ? toString(*item) : "nothing"; }
};

template <class T>
struct StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& items) {
    String text = "{";
    for (const T& item : items) text += String(" ") + toString(item);
    return text + " }";
  }
};

}  // namespace doctest

namespace hiroba::sim {

using Texts = std::vector<std::string>;

}  // namespace hiroba::sim

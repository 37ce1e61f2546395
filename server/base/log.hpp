// Where the core's log lines go. A message is a fixed phrase; whatever varies, and so anything that
// a user wrote, is a field, which the sink escapes.
#pragma once

#include <concepts>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace hiroba {

enum class LogLevel { debug, info, warn, error };

struct LogField {
  LogField(std::string_view key, std::string_view text) : name(key), value(text) {}
  LogField(std::string_view key, std::integral auto number)
      : name(key), value(std::to_string(number)), numeric(true) {}

  std::string_view name;
  std::string value;
  bool numeric = false;
};

// Any thread may call it, and it never blocks.
class Log {
 public:
  using Fields = std::initializer_list<LogField>;

  virtual ~Log() = default;
  virtual void write(LogLevel level, std::string_view message,
                     std::span<const LogField> fields) = 0;

  void debug(std::string_view message, Fields fields = {}) {
    write(LogLevel::debug, message, fields);
  }
  void info(std::string_view message, Fields fields = {}) {
    write(LogLevel::info, message, fields);
  }
  void warn(std::string_view message, Fields fields = {}) {
    write(LogLevel::warn, message, fields);
  }
  void error(std::string_view message, Fields fields = {}) {
    write(LogLevel::error, message, fields);
  }
};

}  // namespace hiroba

// Reads the files of recorded bytes. README.md gives the format.
#pragma once

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/bytes.hpp"

namespace hiroba::vectors {

inline std::string to_hex(Bytes bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

struct Record {
  std::string name;
  std::vector<std::pair<std::string, std::string>> fields;

  bool has(std::string_view key) const { return find(key) != fields.end(); }

  const std::string& operator[](std::string_view key) const {
    if (!has(key)) throw std::out_of_range(name + " has no " + std::string(key));
    return find(key)->second;
  }

  std::uint64_t number(std::string_view key) const { return std::stoull((*this)[key]); }

  std::string text(std::string_view key) const {
    const std::string& quoted = (*this)[key];
    return quoted.substr(1, quoted.size() - 2);
  }

  std::vector<std::uint8_t> bytes(std::string_view key = "bytes") const {
    const std::string& hex = (*this)[key];
    std::vector<std::uint8_t> decoded;
    for (std::size_t at = 0; at < hex.size(); at += 2) {
      decoded.push_back(static_cast<std::uint8_t>(std::stoi(hex.substr(at, 2), nullptr, 16)));
    }
    return decoded;
  }

 private:
  decltype(fields)::const_iterator find(std::string_view key) const {
    return std::ranges::find_if(fields, [&](const auto& field) { return field.first == key; });
  }
};

// Those whose names start with `prefix`. There must be some.
inline std::vector<Record> read_records(const std::string& file, std::string_view prefix = {}) {
  std::vector<Record> records;
  std::ifstream in(HIROBA_SOURCE_DIR "/tests/vectors/" + file);
  for (std::string line; std::getline(in, line);) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] == '[') {
      records.push_back({line.substr(1, line.size() - 2)});
    } else {
      const std::size_t equals = line.find(" =");
      records.back().fields.emplace_back(line.substr(0, equals),
                                         line.substr(std::min(line.size(), equals + 3)));
    }
  }
  std::erase_if(records, [&](const Record& record) { return !record.name.starts_with(prefix); });
  if (records.empty()) throw std::runtime_error(file + " has no " + std::string(prefix));
  return records;
}

}  // namespace hiroba::vectors

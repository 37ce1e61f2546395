// Between two touches of a session the kernel sends thousands of datagrams, and evicts it from the
// cache. Asking for it early lets the wait overlap with other work, which is most of the core's
// cost.
#pragma once

#include <cstddef>

namespace hiroba {

inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t kCacheLine = 64;
  if (start == nullptr) return;
  const auto* bytes = static_cast<const char*>(start);
  for (std::size_t offset = 0; offset < size; offset += kCacheLine)
    __builtin_prefetch(bytes + offset);
}

template <class T>
void prefetch_object(const T* object) {
  prefetch_bytes(object, sizeof(T));
}

}  // namespace hiroba

// Between two touches of a session the kernel sends thousands of datagrams, and evicts it from the
// cache. Asking for it early lets the wait overlap with other work, which is most of the core's
// cost.
#pragma once

#include <cstddef>

namespace hiroba {

// Use this and not the builtin. GCC takes a function that only prefetches for one with no effect,
// and drops the calls to it; the empty statement is an effect.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t kCacheLine = 64;
  if (start == nullptr || size == 0) return;
  const auto* bytes = static_cast<const char*>(start);
  for (std::size_t offset = 0; offset < size; offset += kCacheLine) prefetch_line(bytes + offset);
  prefetch_line(bytes + size - 1);
}

template <class T>
void prefetch_object(const T* object) {
  prefetch_bytes(object, sizeof(T));
}

}  // namespace hiroba

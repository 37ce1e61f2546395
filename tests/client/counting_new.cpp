// Lets a test see allocations.
#include <cstdlib>
#include <new>

#include "tests/client/scripted_relay.hpp"

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  using hiroba::client_test::allocation_counter;
  if (allocation_counter != nullptr) ++*allocation_counter;
  return std::malloc(std::max<std::size_t>(size, 1));
}

void* operator new(std::size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

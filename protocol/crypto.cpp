#include "protocol/crypto.hpp"

#include <sodium.h>

#include <cstdlib>
#include <cstring>

namespace hiroba {
namespace {

// libsodium picks its fast implementations here. It fails only if the system has no randomness.
void start_sodium() {
  static const int result = sodium_init();
  if (result < 0) std::abort();
}

auto noise_nonce(std::uint64_t counter) {
  std::array<std::uint8_t, crypto_aead_chacha20poly1305_IETF_NPUBBYTES> nonce{};
  std::memcpy(&nonce[4], &counter, sizeof(counter));
  return nonce;
}

}  // namespace

SystemRandom::SystemRandom() { start_sodium(); }

void SystemRandom::fill(MutableBytes bytes) { randombytes_buf(bytes.data(), bytes.size()); }

}  // namespace hiroba

namespace hiroba::wire {

KeyPair KeyPair::from_secret(const Key& secret) {
  start_sodium();
  KeyPair pair{.secret = secret};
  crypto_scalarmult_base(pair.public_key.data(), secret.data());
  return pair;
}

std::optional<Key> diffie_hellman(const Key& secret, const Key& public_key) {
  Key shared{};
  if (crypto_scalarmult(shared.data(), secret.data(), public_key.data()) != 0) return std::nullopt;
  return shared;
}

Key sha256(std::initializer_list<Bytes> pieces) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  for (const Bytes piece : pieces) crypto_hash_sha256_update(&state, piece.data(), piece.size());
  Key digest{};
  crypto_hash_sha256_final(&state, digest.data());
  return digest;
}

Key hmac_sha256(Bytes key, std::initializer_list<Bytes> pieces) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, key.data(), key.size());
  for (const Bytes piece : pieces)
    crypto_auth_hmacsha256_update(&state, piece.data(), piece.size());
  Key digest{};
  crypto_auth_hmacsha256_final(&state, digest.data());
  return digest;
}

std::uint64_t short_hash(Bytes key, Bytes bytes) {
  std::array<std::uint8_t, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), bytes.data(), bytes.size(), key.data());
  return std::bit_cast<std::uint64_t>(hash);
}

bool equal_secrets(Bytes a, Bytes b) {
  return a.size() == b.size() && (a.empty() || sodium_memcmp(a.data(), b.data(), a.size()) == 0);
}

void encrypt(const Key& key, std::uint64_t nonce, Bytes associated, MutableBytes message) {
  crypto_aead_chacha20poly1305_ietf_encrypt(
      message.data(), nullptr, message.data(), message.size() - kTagSize, associated.data(),
      associated.size(), nullptr, noise_nonce(nonce).data(), key.data());
}

std::optional<Bytes> decrypt(const Key& key, std::uint64_t nonce, Bytes associated, Bytes message,
                             MutableBytes buffer) {
  if (message.size() < kTagSize || message.size() - kTagSize > buffer.size()) return std::nullopt;
  if (crypto_aead_chacha20poly1305_ietf_decrypt(
          buffer.data(), nullptr, nullptr, message.data(), message.size(), associated.data(),
          associated.size(), noise_nonce(nonce).data(), key.data()) != 0) {
    return std::nullopt;
  }
  return buffer.first(message.size() - kTagSize);
}

}  // namespace hiroba::wire

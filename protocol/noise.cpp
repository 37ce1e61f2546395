#include "protocol/noise.hpp"

#include <utility>

#include "protocol/bytes.hpp"

namespace hiroba::wire {
namespace {

// Exactly as long as a hash, so it needs neither padding nor hashing.
constexpr std::string_view kProtocolName = "Noise_NK_25519_ChaChaPoly_SHA256";
static_assert(kProtocolName.size() == sizeof(Key));

std::pair<Key, Key> hkdf(const Key& chaining_key, Bytes material) {
  const Key temporary = hmac_sha256(chaining_key, {material});
  const Key first = hmac_sha256(temporary, {as_bytes("\x01")});
  return {first, hmac_sha256(temporary, {first, as_bytes("\x02")})};
}

}  // namespace

SymmetricState::SymmetricState(Bytes prologue, const Key& responder_static)
    : chaining_key_(Reader(as_bytes(kProtocolName)).fixed<Key>()), hash_(chaining_key_) {
  mix_hash(prologue);
  mix_hash(responder_static);
}

std::optional<std::vector<std::uint8_t>> SymmetricState::write_message(const KeyPair& ephemeral,
                                                                       const Key& theirs,
                                                                       Bytes payload) {
  const auto shared = diffie_hellman(ephemeral.secret, theirs);
  if (!shared) return std::nullopt;
  std::vector<std::uint8_t> message(payload.size() + kNoiseOverhead);
  Writer out(message);
  out.put(ephemeral.public_key);
  out.put(payload);

  mix_hash(ephemeral.public_key);
  const MutableBytes sealed = MutableBytes(message).subspan(sizeof(Key));
  encrypt(mix_key(*shared), 0, hash_, sealed);
  mix_hash(sealed);
  return message;
}

std::optional<std::vector<std::uint8_t>> SymmetricState::read_message(const Key& secret,
                                                                      Bytes message) {
  if (message.size() < kNoiseOverhead) return std::nullopt;
  Reader in(message);
  const auto ephemeral = in.fixed<Key>();
  const Bytes sealed = in.rest();
  const auto shared = diffie_hellman(secret, ephemeral);
  if (!shared) return std::nullopt;

  SymmetricState next = *this;
  next.mix_hash(ephemeral);
  std::vector<std::uint8_t> payload(sealed.size() - kTagSize);
  if (!decrypt(next.mix_key(*shared), 0, next.hash_, sealed, payload)) return std::nullopt;
  next.mix_hash(sealed);
  *this = next;
  return payload;
}

SessionKeys SymmetricState::split() const {
  const auto [first, second] = hkdf(chaining_key_, {});
  return {.send = first, .receive = second};
}

void SymmetricState::mix_hash(Bytes data) { hash_ = sha256({hash_, data}); }

Key SymmetricState::mix_key(const Key& material) {
  const auto [chaining_key, cipher_key] = hkdf(chaining_key_, material);
  chaining_key_ = chaining_key;
  return cipher_key;
}

std::optional<std::vector<std::uint8_t>> NoiseResponder::read_message_1(Bytes message) {
  auto payload = state_.read_message(static_secret_, message);
  if (payload) remote_ephemeral_ = Reader(message).fixed<Key>();
  return payload;
}

std::vector<std::uint8_t> NoiseResponder::write_message_2(const KeyPair& ephemeral, Bytes payload) {
  // The remote key has been through one Diffie-Hellman already, so it is usable.
  return state_.write_message(ephemeral, remote_ephemeral_, payload).value();
}

SessionKeys NoiseResponder::keys() const {
  const SessionKeys theirs = state_.split();
  return {.send = theirs.receive, .receive = theirs.send};
}

}  // namespace hiroba::wire

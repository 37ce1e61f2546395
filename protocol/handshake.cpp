#include "protocol/handshake.hpp"

#include "protocol/header.hpp"

namespace hiroba::wire {
namespace {

constexpr Header kHandshakeHeader{.flag = Flag::handshake};

// A message's type on the wire is its place in HandshakeMessage, counted from 1.
enum MessageType : std::uint8_t {
  knock_type = 1,
  cookie_type,
  hello_type,
  welcome_type,
  hint_type
};

Knock read_knock_fields(Reader& in) {
  return {in.fixed<std::uint8_t>(), in.fixed<Nonce>(), in.fixed<KeyId>()};
}

std::optional<HandshakeMessage> read_handshake_body(Reader& in) {
  switch (in.fixed<std::uint8_t>()) {
    case knock_type: return read_knock_fields(in);
    case cookie_type:
      return Cookie{in.fixed<Nonce>(), in.fixed<BootId>(), in.fixed<Key>(),
                    in.fixed<CookieBytes>()};
    case hello_type: return Hello{read_knock_fields(in), in.fixed<CookieBytes>(), in.rest()};
    case welcome_type: return Welcome{in.fixed<Nonce>(), in.rest()};
    case hint_type:
      return Hint{in.fixed<Nonce>(), Reason{in.fixed<std::uint8_t>()},
                  in.take(in.fixed<std::uint8_t>())};
    default: return std::nullopt;
  }
}

struct HandshakeWriter {
  Writer& out;

  void put(std::initializer_list<Bytes> pieces) const {
    for (const Bytes piece : pieces) out.put(piece);
  }
  void operator()(const Knock& knock) const {
    out.fixed(knock.version);
    put({knock.nonce, knock.key_id});
  }
  void operator()(const Cookie& c) const { put({c.nonce, c.boot_id, c.public_key, c.cookie}); }
  void operator()(const Hello& hello) const {
    (*this)(hello.knock);
    put({hello.cookie, hello.noise});
  }
  void operator()(const Welcome& welcome) const { put({welcome.nonce, welcome.noise}); }
  void operator()(const Hint& hint) const {
    out.put(hint.nonce);
    out.fixed(static_cast<std::uint8_t>(hint.reason));
    out.fixed(static_cast<std::uint8_t>(hint.versions.size()));
    out.put(hint.versions);
  }
};

}  // namespace

std::optional<HandshakeMessage> parse_handshake(Bytes datagram) {
  Reader in(datagram);
  if (datagram.size() > kMaxHandshakeSize) return std::nullopt;
  if (in.fixed<std::uint16_t>() != kHandshakeHeader.pack()) return std::nullopt;
  auto message = read_handshake_body(in);
  if (!message || !in.ok()) return std::nullopt;
  if (std::holds_alternative<Knock>(*message) && datagram.size() < kKnockSize) return std::nullopt;
  return message;
}

std::vector<std::uint8_t> encode_handshake(const HandshakeMessage& message) {
  std::array<std::uint8_t, kMaxDatagramSize> buffer{};
  Writer out(buffer);
  out.fixed(kHandshakeHeader.pack());
  out.fixed(static_cast<std::uint8_t>(knock_type + message.index()));
  std::visit(HandshakeWriter{out}, message);
  if (std::holds_alternative<Knock>(message)) out.claim(kKnockSize - out.size());
  return {out.written().begin(), out.written().end()};
}

std::vector<std::uint8_t> prologue(const Knock& knock, const Cookie& cookie) {
  auto bytes = encode_handshake(knock);
  const auto second = encode_handshake(cookie);
  bytes.insert(bytes.end(), second.begin(), second.end());
  return bytes;
}

}  // namespace hiroba::wire

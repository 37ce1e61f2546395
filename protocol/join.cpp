#include "protocol/join.hpp"

#include "protocol/parts.hpp"
#include "protocol/text.hpp"

namespace hiroba::wire {
namespace {

enum JoinPartType : std::uint8_t {
  options_part = 1,
  token_part,
  guest_part,
  kind_part,
  room_part,
  invite_part,
  mode_part,
  session_part,
  identity_part,
  refusal_part,
};

struct SessionFields {
  Fixed32 id{};
  std::uint16_t header = 0;
  std::uint32_t tick_rate = 0;
  std::uint32_t capacity = 0;
  static void fields(auto& self, auto& io) {
    io(self.id, self.header, self.tick_rate, self.capacity);
  }
};

struct RefusalFields {
  Reason reason{};
  std::string_view detail;
  static void fields(auto& self, auto& io) { io(self.reason, self.detail); }
};

template <std::uint8_t Type, class Value>
struct Tagged {
  static constexpr std::uint8_t kType = Type;
  const Value& value;
  static void fields(auto& self, auto& io) { io(self.value); }
};

class JoinPayload {
 public:
  template <std::uint8_t Type, class Value>
  void add(const Value& value) {
    const auto part = encode_part(Tagged<Type, Value>{value});
    bytes_.insert(bytes_.end(), part.begin(), part.end());
  }

  template <std::uint8_t Type>
  void add_text(const std::string& text) {
    if (!text.empty()) add<Type>(Rest{as_bytes(text)});
  }

  std::vector<std::uint8_t> take() { return std::move(bytes_); }

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace

std::vector<std::uint8_t> encode_join_request(const JoinRequest& request) {
  JoinPayload payload;
  payload.add<options_part>(request.options);
  payload.add_text<token_part>(request.token);
  if (request.guest_secret) payload.add<guest_part>(*request.guest_secret);
  payload.add_text<kind_part>(request.kind);
  payload.add_text<room_part>(request.room);
  payload.add_text<invite_part>(request.invite);
  if (request.mode != JoinMode::join_or_open) payload.add<mode_part>(request.mode);
  return payload.take();
}

std::optional<JoinRequest> parse_join_request(Bytes payload) {
  JoinRequest request;
  for (Reader in(payload); !in.empty();) {
    const auto [type, body] = read_part(in);
    bool whole = in.ok();
    switch (type) {
      case options_part: whole &= read_body(body, request.options); break;
      case token_part: request.token = as_text(body); break;
      case guest_part: whole &= read_body(body, request.guest_secret.emplace()); break;
      case kind_part: request.kind = as_text(body); break;
      case room_part: request.room = as_text(body); break;
      case invite_part: request.invite = as_text(body); break;
      case mode_part: whole &= read_body(body, request.mode); break;
      default: break;
    }
    if (!whole) return std::nullopt;
  }
  return request;
}

std::vector<std::uint8_t> encode_join_answer(const JoinAnswer& answer) {
  JoinPayload payload;
  if (const auto* refusal = std::get_if<Refusal>(&answer)) {
    payload.add<refusal_part>(RefusalFields{refusal->reason, refusal->detail});
    return payload.take();
  }
  const auto& admission = std::get<Admission>(answer);
  payload.add<options_part>(admission.options);
  payload.add<session_part>(SessionFields{Fixed32{raw(admission.session)}, admission.header.pack(),
                                          admission.tick_rate, admission.capacity});
  payload.add_text<kind_part>(admission.kind);
  payload.add_text<room_part>(admission.room);
  payload.add_text<invite_part>(admission.invite);
  payload.add_text<identity_part>(admission.identity);
  return payload.take();
}

std::optional<JoinAnswer> parse_join_answer(Bytes payload) {
  Admission admission;
  SessionFields session;
  std::optional<RefusalFields> refusal;
  for (Reader in(payload); !in.empty();) {
    const auto [type, body] = read_part(in);
    bool whole = in.ok();
    switch (type) {
      case options_part: whole &= read_body(body, admission.options); break;
      case session_part: whole &= read_body(body, session); break;
      case kind_part: admission.kind = as_text(body); break;
      case room_part: admission.room = as_text(body); break;
      case invite_part: admission.invite = as_text(body); break;
      case identity_part: admission.identity = as_text(body); break;
      case refusal_part: whole &= read_body(body, refusal.emplace(RefusalFields{})); break;
      default: break;
    }
    if (!whole) return std::nullopt;
  }
  if (refusal) return Refusal{refusal->reason, std::string(refusal->detail)};

  const std::uint64_t size = admission.options.datagram_size;
  if (session.tick_rate == 0 || size < kMinDatagramSize || size > kMaxDatagramSize) {
    return std::nullopt;
  }
  admission.session = SessionId{raw(session.id)};
  admission.header = Header::unpack(session.header);
  admission.tick_rate = session.tick_rate;
  admission.capacity = session.capacity;
  return admission;
}

Key guest_secret_for(const Key& device_secret, const Key& relay_key) {
  return hmac_sha256(device_secret, {as_bytes("hiroba guest"), relay_key});
}

std::string guest_identity(const Key& guest_secret) {
  const Key hash = sha256({guest_secret});
  return "guest:" + to_base64url(Bytes(hash).first(16));
}

}  // namespace hiroba::wire

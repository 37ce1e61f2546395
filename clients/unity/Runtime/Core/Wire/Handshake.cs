// One try at the handshake, with one nonce and one ephemeral key. It knows nothing of time.
//
//   knock    0e 00 01 | version u8 | nonce 8 | key id 8 | 60 zero bytes
//   cookie   0e 00 02 | nonce 8 | boot id 8 | public key 32 | cookie 20
//   hello    0e 00 03 | version u8 | nonce 8 | key id 8 | cookie 20 | Noise message 1
//   welcome  0e 00 04 | nonce 8 | Noise message 2
//   hint     0e 00 05 | nonce 8 | reason u8 | count u8 | versions
using System;
using Hiroba.Crypto;

namespace Hiroba.Wire
{
    internal sealed class Handshake
    {
        public const int MaxHelloPayload =
            Protocol.MaxHandshakeSize - OpeningSize - CookieSize - Noise.Overhead;

        const ushort Header = 0x000e;
        const int OpeningSize = 20;  // what a knock and a hello both start with
        const int KnockSize = 80;
        const int CookieSize = 20;
        const int CookieDatagramSize = 71;

        readonly ulong nonce;
        readonly byte[] wantedKey;
        readonly byte[] knock;
        byte[] cookie, ephemeralSecret;
        Noise noise;

        public Handshake(ulong nonce, byte[] wantedKey)
        {
            this.nonce = nonce;
            this.wantedKey = wantedKey;
            Datagram = knock = Opening(HandshakeType.Knock, KnockSize).Buffer;
        }

        // What to send, again and again: the knock, and after WriteHello() the hello.
        public byte[] Datagram { get; private set; }

        // Null until a cookie with an acceptable key has come.
        public byte[] RelayKey { get; private set; }
        public ulong BootId { get; private set; }

        // The latest refusal in clear, which anyone on the path could have sent.
        public Reason Hint { get; private set; }

        // Null until a welcome has decrypted.
        public JoinAnswer Answer { get; private set; }

        // False if the datagram is no reply to this handshake.
        public bool Handle(byte[] datagram, int size)
        {
            var input = new Reader(datagram, 0, size);
            bool handshake = input.U16() == Header && size <= Protocol.MaxHandshakeSize;
            var type = (HandshakeType)input.U8();
            if (!handshake || input.U64() != nonce || input.Left == 0) return false;

            if (type == HandshakeType.Hint)
            {
                var reason = (Reason)input.U8();
                bool hintable = reason == Reason.WrongVersion || reason == Reason.WrongKey ||
                                reason == Reason.Busy;
                if (hintable) Hint = reason;
            }
            else if (type == HandshakeType.Cookie && size >= CookieDatagramSize && noise == null)
            {
                ulong bootId = input.U64();
                HandleCookie(bootId, input.Take(X25519.KeySize).Rest.ToArray(), datagram);
            }
            else if (type == HandshakeType.Welcome && noise != null && Answer == null)
            {
                byte[] payload = noise.ReadMessage(ephemeralSecret, input.Rest);
                if (payload != null) Answer = JoinAnswer.Parse(payload);
            }
            return true;
        }

        // Call once RelayKey is known. If that key is of no use, it is forgotten.
        public void WriteHello(byte[] secret, byte[] payload)
        {
            var state = new Noise(Noise.Concat(knock, cookie), RelayKey);
            byte[] message = state.WriteMessage(secret, RelayKey, payload);
            if (message == null)
            {
                RelayKey = null;
                Hint = Reason.WrongKey;
                return;
            }
            noise = state;
            ephemeralSecret = secret;
            Writer hello = Opening(HandshakeType.Hello, OpeningSize + CookieSize + message.Length);
            Datagram = hello.Raw(cookie.AsSpan(CookieDatagramSize - CookieSize)).Raw(message).Buffer;
        }

        public bool HelloWritten => noise != null;

        // Call once Answer admits.
        public Link MakeLink()
        {
            noise.Split(out byte[] sendKey, out byte[] receiveKey);
            return new Link(Answer.Header, Answer.SessionId, sendKey, receiveKey);
        }

        void HandleCookie(ulong bootId, byte[] key, byte[] datagram)
        {
            if (wantedKey != null && !key.AsSpan().SequenceEqual(wantedKey))
            {
                Hint = Reason.WrongKey;
                return;
            }
            BootId = bootId;
            RelayKey = key;
            cookie = datagram.AsSpan(0, CookieDatagramSize).ToArray();
        }

        Writer Opening(HandshakeType type, int size) =>
            new Writer(size).U16(Header).U8((byte)type).U8(Protocol.Version).U64(nonce)
                            .U64(wantedKey == null ? 0 : new Reader(wantedKey).U64());
    }
}

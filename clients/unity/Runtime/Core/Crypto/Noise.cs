// Noise_NK_25519_ChaChaPoly_SHA256, revision 34.
//
//   <- s
//   ...
//   -> e, es
//   <- e, ee
using System;
using System.Security.Cryptography;
using System.Text;

namespace Hiroba.Crypto
{
    // The specification's SymmetricState. Both of NK's messages are an ephemeral key, one
    // Diffie-Hellman and an encrypted payload.
    internal sealed class Noise
    {
        public const int Overhead = X25519.KeySize + Aead.TagSize;

        byte[] chainingKey;
        byte[] hash;

        public Noise(byte[] prologue, byte[] responderStatic)
        {
            // The name is exactly as long as a hash, so it is neither padded nor hashed.
            chainingKey = Encoding.ASCII.GetBytes("Noise_NK_25519_ChaChaPoly_SHA256");
            hash = Hash(Hash(chainingKey, prologue), responderStatic);
        }

        // Null if `theirs` is no usable key.
        public byte[] WriteMessage(byte[] ephemeralSecret, byte[] theirs, byte[] payload)
        {
            byte[] shared = X25519.SharedSecret(ephemeralSecret, theirs);
            if (shared == null) return null;
            byte[] ephemeral = X25519.PublicKey(ephemeralSecret);
            hash = Hash(hash, ephemeral);
            Hkdf(shared, out chainingKey, out byte[] key);

            byte[] body = Concat(payload, new byte[Aead.TagSize]);
            new Aead(key).Seal(0, body, 0, payload.Length, hash);
            hash = Hash(hash, body);
            return Concat(ephemeral, body);
        }

        // The payload. Null if the message does not decrypt, which leaves the state as it was.
        public byte[] ReadMessage(byte[] secret, ReadOnlySpan<byte> message)
        {
            if (message.Length < Overhead) return null;
            byte[] ephemeral = message.Slice(0, X25519.KeySize).ToArray();
            byte[] body = message.Slice(X25519.KeySize).ToArray();
            byte[] shared = X25519.SharedSecret(secret, ephemeral);
            if (shared == null) return null;

            Hkdf(shared, out byte[] nextChainingKey, out byte[] key);
            byte[] associated = Hash(hash, ephemeral);
            byte[] nextHash = Hash(associated, body);
            int size = body.Length - Aead.TagSize;
            if (!new Aead(key).Open(0, body, 0, size, associated)) return null;
            chainingKey = nextChainingKey;
            hash = nextHash;
            Array.Resize(ref body, size);
            return body;
        }

        // The initiator sends with the first key.
        public void Split(out byte[] first, out byte[] second) =>
            Hkdf(Array.Empty<byte>(), out first, out second);

        public static byte[] Hmac(byte[] key, byte[] message)
        {
            using (var hmac = new HMACSHA256(key)) return hmac.ComputeHash(message);
        }

        public static byte[] Concat(byte[] first, byte[] second)
        {
            var both = new byte[first.Length + second.Length];
            first.CopyTo(both, 0);
            second.CopyTo(both, first.Length);
            return both;
        }

        void Hkdf(byte[] material, out byte[] first, out byte[] second)
        {
            byte[] temporary = Hmac(chainingKey, material);
            first = Hmac(temporary, new byte[] { 1 });
            second = Hmac(temporary, Concat(first, new byte[] { 2 }));
        }

        static byte[] Hash(byte[] first, byte[] second)
        {
#if NET6_0_OR_GREATER
            return SHA256.HashData(Concat(first, second));
#else
            // SHA256.Create() finds its class by reflection, which Unity's code stripping breaks.
            using (var sha = new SHA256Managed()) return sha.ComputeHash(Concat(first, second));
#endif
        }
    }
}

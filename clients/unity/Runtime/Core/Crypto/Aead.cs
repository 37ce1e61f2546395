// ChaCha20-Poly1305 under one key (RFC 8439 section 2.8), in place and without allocating.
// Unity's class library has no such cipher.
namespace Hiroba.Crypto
{
    internal sealed class Aead
    {
        public const int TagSize = 16;

        readonly ChaCha20 cipher;
        readonly Poly1305 mac = new Poly1305();
        readonly byte[] expected = new byte[TagSize];

        public Aead(byte[] key, uint noncePrefix = 0)
        {
            cipher = new ChaCha20(key, noncePrefix);
        }

        // Encrypts `count` bytes and writes the tag after them.
        public void Seal(ulong nonce, byte[] bytes, int at, int count, byte[] associated = null)
        {
            Start(nonce);
            cipher.Xor(bytes, at, count);
            Authenticate(associated, bytes, at, count);
            mac.Finish(bytes, at + count);
        }

        // Decrypts `count` bytes if the tag after them is right, and otherwise changes nothing.
        public bool Open(ulong nonce, byte[] bytes, int at, int count, byte[] associated = null)
        {
            Start(nonce);
            Authenticate(associated, bytes, at, count);
            mac.Finish(expected, 0);
            int difference = 0;
            for (int i = 0; i < TagSize; i++) difference |= expected[i] ^ bytes[at + count + i];
            if (difference != 0) return false;
            cipher.Xor(bytes, at, count);
            return true;
        }

        void Start(ulong nonce)
        {
            cipher.Start(nonce);
            mac.Start(cipher.Block());
        }

        void Authenticate(byte[] associated, byte[] bytes, int at, int count)
        {
            int associatedSize = associated?.Length ?? 0;
            mac.AddPadded(associated, 0, associatedSize);
            mac.AddPadded(bytes, at, count);
            mac.AddWords((uint)associatedSize, 0, (uint)count, 0);
        }
    }
}

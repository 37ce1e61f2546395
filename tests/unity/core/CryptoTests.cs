// The managed cryptography, against the RFCs' figures and against libsodium.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Hiroba.Crypto;
using Hiroba.Wire;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class CryptoTests
    {
        const string Sodium = "libsodium.so";

        [DllImport(Sodium)]
        static extern int crypto_scalarmult(byte[] shared, byte[] secret, byte[] point);

        [DllImport(Sodium)]
        static extern int crypto_onetimeauth(byte[] tag, byte[] message, long size, byte[] key);

        [DllImport(Sodium)]
        static extern int crypto_aead_chacha20poly1305_ietf_encrypt(
            byte[] output, IntPtr outputSize, byte[] message, long size, byte[] associated,
            long associatedSize, IntPtr unused, byte[] nonce, byte[] key);

        static byte[] Counting(int from) => Enumerable.Range(from, 32).Select(n => (byte)n).ToArray();

        static string Tag(byte[] key, byte[] message)
        {
            var mac = new Poly1305();
            mac.Start(Enumerable.Range(0, 8).Select(i => LittleEndian.Load32(key, 4 * i)).ToArray());
            mac.AddPadded(message, 0, message.Length);
            var tag = new byte[16];
            mac.Finish(tag, 0);
            return Hex(tag);
        }

        [Test]
        static void ChaCha20GivesTheBlockOfRfc8439()
        {
            var cipher = new ChaCha20(Counting(0), 0x09000000);
            cipher.Start(0x4a000000);
            var blocks = new byte[128];
            cipher.Xor(blocks, 0, blocks.Length);
            Equal("10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e" +
                  "d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e",
                  Hex(blocks.AsSpan(64)));
        }

        [Test]
        static void TheAeadGivesTheExampleOfRfc8439()
        {
            byte[] text = Encoding.ASCII.GetBytes(
                "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for " +
                "the future, sunscreen would be it.");
            byte[] buffer = Noise.Concat(text, new byte[16]);
            new Aead(Counting(0x80), 7)
                .Seal(0x4746454443424140, buffer, 0, text.Length, Unhex("50515253c0c1c2c3c4c5c6c7"));
            Equal("d31a8d34648e60db7b86afbc53ef7ec2", Hex(buffer.AsSpan(0, 16)));
            Equal("1ae10b594f09e26a7e902ecbd0600691", Hex(buffer.AsSpan(text.Length)));
        }

        // Vectors 5 to 9 of appendix A.3, which end near the prime or near 2^128.
        [Test]
        static void Poly1305ReducesAsRfc8439Says()
        {
            Func<string, string, string> block = (first, rest) =>
                first + string.Concat(Enumerable.Repeat(rest, 15));
            string zeros = block("00", "00"), ones = block("ff", "ff");
            string one = block("01", "00"), two = block("02", "00");
            Equal(block("03", "00"), Tag(Unhex(two + zeros), Unhex(ones)));
            Equal(block("03", "00"), Tag(Unhex(two + ones), Unhex(two)));
            Equal(block("05", "00"),
                  Tag(Unhex(one + zeros), Unhex(ones + block("f0", "ff") + block("11", "00"))));
            Equal(zeros, Tag(Unhex(one + zeros), Unhex(ones + block("fb", "fe") + block("01", "01"))));
            Equal(block("fa", "ff"), Tag(Unhex(two + zeros), Unhex(block("fd", "ff"))));
        }

        [Test]
        static void X25519GivesTheFiguresOfRfc7748()
        {
            Equal("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
                  Hex(X25519.SharedSecret(
                      Unhex("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
                      Unhex("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"))));
            byte[] k = Unhex("09".PadRight(64, '0')), u = k;
            for (int round = 1; round <= 1000; round++)
            {
                byte[] next = X25519.SharedSecret(k, u);
                u = k;
                k = next;
            }
            Equal("684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51", Hex(k));
        }

        // Mostly 00 and ff, to reach the carries that even bytes seldom do.
        static byte[] Extreme(Random random, int count) =>
            random.Bytes(count).Select(b => b < 20 ? b : b < 60 ? (byte)0 : (byte)255).ToArray();

        [Test]
        static void X25519AgreesWithLibsodiumAndRefusesTheSamePoints()
        {
            var random = new Random(1);
            string high = string.Concat(Enumerable.Repeat("ff", 30));
            var points = new[] { "00", "01", $"ec{high}7f", $"ed{high}7f", $"ee{high}7f", $"ff{high}ff" }
                .Select(hex => Unhex(hex.PadRight(64, '0')))
                .Concat(Enumerable.Range(0, 200)
                                  .Select(i => i % 2 == 0 ? random.Bytes(32) : Extreme(random, 32)));
            foreach (byte[] point in points)
            {
                byte[] secret = random.Bytes(32), expected = new byte[32];
                bool usable = crypto_scalarmult(expected, secret, point) == 0;
                byte[] actual = X25519.SharedSecret(secret, point);
                Equal(usable ? Hex(expected) : null, actual == null ? null : Hex(actual));
            }
        }

        [Test]
        static void Poly1305AgreesWithLibsodiumOnExtremeInputs()
        {
            var random = new Random(2);
            for (int round = 0; round < 5000; round++)
            {
                byte[] key = Extreme(random, 32), message = Extreme(random, 16 * random.Next(6));
                var expected = new byte[16];
                crypto_onetimeauth(expected, message, message.Length, key);
                Equal(Hex(expected), Tag(key, message));
            }
        }

        [Test]
        static void TheAeadAgreesWithLibsodiumAtEveryLengthAndRefusesAnyFlippedBit()
        {
            var random = new Random(3);
            for (int size = 0; size <= 1200; size++)
            {
                byte[] key = random.Bytes(32), text = random.Bytes(size);
                byte[] associated = random.Bytes(size % 40), expected = new byte[size + 16];
                byte[] nonce = Noise.Concat(new byte[4], random.Bytes(8));
                crypto_aead_chacha20poly1305_ietf_encrypt(
                    expected, IntPtr.Zero, text, size, associated, associated.Length, IntPtr.Zero,
                    nonce, key);

                var aead = new Aead(key);
                ulong number = BitConverter.ToUInt64(nonce, 4);
                byte[] buffer = Noise.Concat(text, new byte[16]);
                aead.Seal(number, buffer, 0, size, associated);
                Equal(Hex(expected), Hex(buffer));

                expected[random.Next(expected.Length)] ^= (byte)(1 << random.Next(8));
                Check(!aead.Open(number, expected, 0, size, associated));
                Check(aead.Open(number, buffer, 0, size, associated));
                Equal(Hex(text), Hex(buffer.AsSpan(0, size)));
            }
        }
    }
}

// The ChaCha20 stream cipher of RFC 8439 section 2.4, with Noise's nonce: 32 zero bits, then a
// 64-bit number.
using System;
using System.Runtime.CompilerServices;
using Hiroba.Wire;

namespace Hiroba.Crypto
{
    internal sealed class ChaCha20
    {
        const int BlockSize = 64;

        // "expand 32-byte k", the key, the block counter and the nonce.
        readonly uint[] state = new uint[16];
        readonly uint[] block = new uint[16];

        // `noncePrefix` is other than 0 only for the RFC's examples.
        public ChaCha20(byte[] key, uint noncePrefix = 0)
        {
            state[0] = 0x61707865;
            state[1] = 0x3320646e;
            state[2] = 0x79622d32;
            state[3] = 0x6b206574;
            for (int i = 0; i < 8; i++) state[4 + i] = LittleEndian.Load32(key, 4 * i);
            state[13] = noncePrefix;
        }

        // The next Block() is number 0 of this nonce.
        public void Start(ulong nonce)
        {
            state[12] = 0;
            state[14] = (uint)nonce;
            state[15] = (uint)(nonce >> 32);
        }

        public void Xor(byte[] bytes, int at, int count)
        {
            for (int end = at + count; at < end; at += BlockSize)
            {
                uint[] words = Block();
                int size = Math.Min(BlockSize, end - at);
                for (int i = 0; i < size; i++) bytes[at + i] ^= (byte)(words[i >> 2] >> (8 * i));
            }
        }

        // Sixteen words of key stream, valid until the next call. The quarter rounds are written
        // out because Mono keeps a local in memory once it has been passed by reference.
        public uint[] Block()
        {
            uint[] s = state;
            uint x0 = s[0], x1 = s[1], x2 = s[2], x3 = s[3];
            uint x4 = s[4], x5 = s[5], x6 = s[6], x7 = s[7];
            uint x8 = s[8], x9 = s[9], xA = s[10], xB = s[11];
            uint xC = s[12], xD = s[13], xE = s[14], xF = s[15];
            for (int round = 0; round < 20; round += 2)
            {
                x0 += x4; xC = Rotate(xC ^ x0, 16); x8 += xC; x4 = Rotate(x4 ^ x8, 12);
                x0 += x4; xC = Rotate(xC ^ x0, 8); x8 += xC; x4 = Rotate(x4 ^ x8, 7);
                x1 += x5; xD = Rotate(xD ^ x1, 16); x9 += xD; x5 = Rotate(x5 ^ x9, 12);
                x1 += x5; xD = Rotate(xD ^ x1, 8); x9 += xD; x5 = Rotate(x5 ^ x9, 7);
                x2 += x6; xE = Rotate(xE ^ x2, 16); xA += xE; x6 = Rotate(x6 ^ xA, 12);
                x2 += x6; xE = Rotate(xE ^ x2, 8); xA += xE; x6 = Rotate(x6 ^ xA, 7);
                x3 += x7; xF = Rotate(xF ^ x3, 16); xB += xF; x7 = Rotate(x7 ^ xB, 12);
                x3 += x7; xF = Rotate(xF ^ x3, 8); xB += xF; x7 = Rotate(x7 ^ xB, 7);

                x0 += x5; xF = Rotate(xF ^ x0, 16); xA += xF; x5 = Rotate(x5 ^ xA, 12);
                x0 += x5; xF = Rotate(xF ^ x0, 8); xA += xF; x5 = Rotate(x5 ^ xA, 7);
                x1 += x6; xC = Rotate(xC ^ x1, 16); xB += xC; x6 = Rotate(x6 ^ xB, 12);
                x1 += x6; xC = Rotate(xC ^ x1, 8); xB += xC; x6 = Rotate(x6 ^ xB, 7);
                x2 += x7; xD = Rotate(xD ^ x2, 16); x8 += xD; x7 = Rotate(x7 ^ x8, 12);
                x2 += x7; xD = Rotate(xD ^ x2, 8); x8 += xD; x7 = Rotate(x7 ^ x8, 7);
                x3 += x4; xE = Rotate(xE ^ x3, 16); x9 += xE; x4 = Rotate(x4 ^ x9, 12);
                x3 += x4; xE = Rotate(xE ^ x3, 8); x9 += xE; x4 = Rotate(x4 ^ x9, 7);
            }
            uint[] b = block;
            b[0] = x0; b[1] = x1; b[2] = x2; b[3] = x3;
            b[4] = x4; b[5] = x5; b[6] = x6; b[7] = x7;
            b[8] = x8; b[9] = x9; b[10] = xA; b[11] = xB;
            b[12] = xC; b[13] = xD; b[14] = xE; b[15] = xF;
            for (int i = 0; i < b.Length; i++) b[i] += s[i];
            s[12]++;
            return b;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static uint Rotate(uint word, int bits) => word << bits | word >> (32 - bits);
    }
}

// The Poly1305 authenticator of RFC 8439 section 2.5, for input that is padded to whole blocks as
// the AEAD's is. Numbers modulo 2^130 - 5 are five limbs of 26 bits, so products fit 64 bits.
using System;
using Hiroba.Wire;

namespace Hiroba.Crypto
{
    internal sealed class Poly1305
    {
        const int BlockSize = 16;
        const uint Limb = (1 << 26) - 1;

        readonly byte[] padded = new byte[BlockSize];
        readonly uint[] s = new uint[4];
        ulong r0, r1, r2, r3, r4;
        ulong h0, h1, h2, h3, h4;

        // The one-time key is the first eight words: r, then s.
        public void Start(uint[] key)
        {
            uint w0 = key[0] & 0x0fffffff, w1 = key[1] & 0x0ffffffc;
            uint w2 = key[2] & 0x0ffffffc, w3 = key[3] & 0x0ffffffc;
            r0 = w0 & Limb;
            r1 = (w0 >> 26 | w1 << 6) & Limb;
            r2 = (w1 >> 20 | w2 << 12) & Limb;
            r3 = (w2 >> 14 | w3 << 18) & Limb;
            r4 = w3 >> 8;
            for (int i = 0; i < s.Length; i++) s[i] = key[4 + i];
            h0 = h1 = h2 = h3 = h4 = 0;
        }

        // Adds the bytes, then zeros up to a whole block.
        public void AddPadded(byte[] bytes, int at, int count)
        {
            for (; count >= BlockSize; at += BlockSize, count -= BlockSize) AddBlock(bytes, at);
            if (count == 0) return;
            Array.Clear(padded, 0, BlockSize);
            Buffer.BlockCopy(bytes, at, padded, 0, count);
            AddBlock(padded, 0);
        }

        public void AddWords(uint w0, uint w1, uint w2, uint w3)
        {
            ulong a0 = h0 + (w0 & Limb);
            ulong a1 = h1 + ((w0 >> 26 | w1 << 6) & Limb);
            ulong a2 = h2 + ((w1 >> 20 | w2 << 12) & Limb);
            ulong a3 = h3 + ((w2 >> 14 | w3 << 18) & Limb);
            ulong a4 = h4 + (w3 >> 8 | 1u << 24);

            // What passes 2^130 comes round five times over.
            ulong d0 = a0 * r0 + 5 * (a1 * r4 + a2 * r3 + a3 * r2 + a4 * r1);
            ulong d1 = a0 * r1 + a1 * r0 + 5 * (a2 * r4 + a3 * r3 + a4 * r2) + (d0 >> 26);
            ulong d2 = a0 * r2 + a1 * r1 + a2 * r0 + 5 * (a3 * r4 + a4 * r3) + (d1 >> 26);
            ulong d3 = a0 * r3 + a1 * r2 + a2 * r1 + a3 * r0 + 5 * a4 * r4 + (d2 >> 26);
            ulong d4 = a0 * r4 + a1 * r3 + a2 * r2 + a3 * r1 + a4 * r0 + (d3 >> 26);
            ulong low = (d0 & Limb) + 5 * (d4 >> 26);
            h0 = low & Limb;
            h1 = (d1 & Limb) + (low >> 26);
            h2 = d2 & Limb;
            h3 = d3 & Limb;
            h4 = d4 & Limb;
        }

        public void Finish(byte[] tag, int at)
        {
            // h is under twice the prime. It is at least the prime if adding 5 carries into bit
            // 130, and then adding 5 subtracts the prime, since only 128 bits are kept.
            ulong over = (h4 + ((h3 + ((h2 + ((h1 + ((h0 + 5) >> 26)) >> 26)) >> 26)) >> 26)) >> 26;
            ulong sum = h0 + 5 * over + (h1 << 26) + s[0];
            LittleEndian.Store32(tag, at, (uint)sum);
            sum = (sum >> 32) + (h2 << 20) + s[1];
            LittleEndian.Store32(tag, at + 4, (uint)sum);
            sum = (sum >> 32) + (h3 << 14) + s[2];
            LittleEndian.Store32(tag, at + 8, (uint)sum);
            sum = (sum >> 32) + (h4 << 8) + s[3];
            LittleEndian.Store32(tag, at + 12, (uint)sum);
        }

        void AddBlock(byte[] bytes, int at) =>
            AddWords(LittleEndian.Load32(bytes, at), LittleEndian.Load32(bytes, at + 4),
                     LittleEndian.Load32(bytes, at + 8), LittleEndian.Load32(bytes, at + 12));
    }
}

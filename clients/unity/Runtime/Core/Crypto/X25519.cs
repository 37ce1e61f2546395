// X25519 of RFC 7748 section 5. No branch and no index depends on a secret.
//
// A number modulo 2^255 - 19 is ten signed limbs, of 26 and 25 bits in turn. A sum or a difference
// of two products can be multiplied with no carry in between, and the result fits 63 bits.
using System;

namespace Hiroba.Crypto
{
    internal static class X25519
    {
        public const int KeySize = 32;
        const int Limbs = 10;

        public static byte[] PublicKey(byte[] secret)
        {
            var basePoint = new byte[KeySize];
            basePoint[0] = 9;
            return Multiply(secret, basePoint);
        }

        // Null if `theirs` is of low order, so that anyone could know the result.
        public static byte[] SharedSecret(byte[] secret, byte[] theirs)
        {
            byte[] shared = Multiply(secret, theirs);
            int bits = 0;
            foreach (byte b in shared) bits |= b;
            return bits == 0 ? null : shared;
        }

        // The Montgomery ladder, under the RFC's names.
        static byte[] Multiply(byte[] scalar, byte[] u)
        {
            var k = (byte[])scalar.Clone();
            k[0] &= 248;
            k[31] |= 64;

            long[] x1 = Decode(u), x2 = Small(1), z2 = Small(0), x3 = Decode(u), z3 = Small(1);
            long[] a = Small(0), b = Small(0), c = Small(0), d = Small(0), a24 = Small(121665);
            var wide = new long[2 * Limbs];
            long swap = 0;
            for (int t = 254; t >= 0; t--)
            {
                long bit = k[t >> 3] >> (t & 7) & 1;
                Swap(swap ^ bit, x2, x3);
                Swap(swap ^ bit, z2, z3);
                swap = bit;

                SumAndDifference(a, b, x2, z2);
                SumAndDifference(c, d, x3, z3);
                Product(d, d, a, wide);  // DA
                Product(c, c, b, wide);  // CB
                SumAndDifference(x3, z3, d, c);
                Product(x3, x3, x3, wide);
                Product(z3, z3, z3, wide);
                Product(z3, z3, x1, wide);

                Product(a, a, a, wide);  // AA
                Product(b, b, b, wide);  // BB
                Product(x2, a, b, wide);
                SumAndDifference(c, b, a, b);  // b is E
                Product(c, a24, b, wide);
                SumAndDifference(c, d, a, c);
                Product(z2, b, c, wide);
            }
            // The scalar's last bit is 0, so there is no swap left to undo.
            Product(x2, x2, Inverse(z2, wide), wide);
            return Encode(x2);
        }

        static int Width(int limb) => 26 - (limb & 1);

        static long[] Small(long value)
        {
            var number = new long[Limbs];
            number[0] = value;
            return number;
        }

        static void Swap(long bit, long[] a, long[] b)
        {
            for (int i = 0; i < Limbs; i++)
            {
                long flip = -bit & (a[i] ^ b[i]);
                a[i] ^= flip;
                b[i] ^= flip;
            }
        }

        static void SumAndDifference(long[] sum, long[] difference, long[] a, long[] b)
        {
            for (int i = 0; i < Limbs; i++)
            {
                long left = a[i], right = b[i];
                sum[i] = left + right;
                difference[i] = left - right;
            }
        }

        static void Product(long[] result, long[] a, long[] b, long[] wide)
        {
            Array.Clear(wide, 0, wide.Length);
            for (int i = 0; i < Limbs; i++)
            {
                // Two odd limbs each stand half a bit higher than their index says.
                long even = a[i], odd = even << (i & 1);
                for (int j = 0; j < Limbs; j += 2)
                {
                    wide[i + j] += even * b[j];
                    wide[i + j + 1] += odd * b[j + 1];
                }
            }
            for (int i = 0; i < Limbs; i++) result[i] = wide[i] + 19 * wide[i + Limbs];
            Fold(result);
            result[1] += result[0] >> 26;
            result[0] &= (1 << 26) - 1;
        }

        // To the power p - 2, whose 255 bits are all set but for bits 2 and 4.
        static long[] Inverse(long[] z, long[] wide)
        {
            var power = (long[])z.Clone();
            for (int bit = 253; bit >= 0; bit--)
            {
                Product(power, power, power, wide);
                if (bit != 2 && bit != 4) Product(power, power, z, wide);
            }
            return power;
        }

        // Brings each limb within its width, and returns the multiple of 2^255 that is left over.
        static long Carry(long[] number)
        {
            long carry = 0;
            for (int i = 0; i < Limbs; i++)
            {
                long limb = number[i] + carry;
                carry = limb >> Width(i);
                number[i] = limb - (carry << Width(i));
            }
            return carry;
        }

        static void Fold(long[] number)
        {
            long carry = Carry(number);
            number[0] += 19 * carry;
        }

        static long[] Decode(byte[] bytes)
        {
            var number = new long[Limbs];
            for (int i = 0, at = 0; i < Limbs; i++)
            {
                for (int bit = 0; bit < Width(i); bit++, at++)
                {
                    number[i] |= (long)(bytes[at >> 3] >> (at & 7) & 1) << bit;
                }
            }
            return number;
        }

        static byte[] Encode(long[] number)
        {
            Fold(number);
            Fold(number);
            // It is p or more if adding 19 reaches 2^255, and dropping that bit then subtracts p.
            var reduced = (long[])number.Clone();
            reduced[0] += 19;
            Swap(Carry(reduced), number, reduced);
            Carry(number);

            var bytes = new byte[KeySize];
            for (int i = 0, at = 0; i < Limbs; i++)
            {
                for (int bit = 0; bit < Width(i); bit++, at++)
                {
                    bytes[at >> 3] |= (byte)((number[i] >> bit & 1) << (at & 7));
                }
            }
            return bytes;
        }
    }
}

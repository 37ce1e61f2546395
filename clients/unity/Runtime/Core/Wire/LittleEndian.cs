// Words in byte arrays. On Mono this is twice as fast as BinaryPrimitives on a span.
using System.Runtime.CompilerServices;

namespace Hiroba.Wire
{
    internal static class LittleEndian
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static uint Load32(byte[] bytes, int at) =>
            (uint)(bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24);

        public static void Store32(byte[] bytes, int at, uint word)
        {
            for (int i = 0; i < 4; i++) bytes[at + i] = (byte)(word >> (8 * i));
        }
    }
}

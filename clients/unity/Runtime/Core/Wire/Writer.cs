// Writes the protocol's types into a buffer that is reused. Running out of room sets a flag that
// stays set, so an encoder writes all its fields and checks Ok once.
using System;
using System.Collections.Generic;
using System.Text;

namespace Hiroba.Wire
{
    internal sealed class Writer
    {
        int limit;

        public Writer(int capacity)
        {
            Buffer = new byte[capacity];
            Reset(capacity);
        }

        public byte[] Buffer { get; }
        public int Size { get; private set; }
        public bool Ok { get; private set; }
        public int Room => limit - Size;
        public ReadOnlySpan<byte> Written => new ReadOnlySpan<byte>(Buffer, 0, Size);

        public static int VarSize(ulong value)
        {
            int size = 1;
            for (; value >= 0x80; value >>= 7) size++;
            return size;
        }

        public void Reset() => Reset(Buffer.Length);

        public void Reset(int maxSize)
        {
            limit = maxSize;
            Rewind(0);
        }

        public Writer U8(byte value)
        {
            if (Claim(1)) Buffer[Size - 1] = value;
            return this;
        }

        public Writer Bool(bool value) => U8(value ? (byte)1 : (byte)0);
        public Writer U16(ushort value) => U8((byte)value).U8((byte)(value >> 8));
        public Writer I24(int value) => U16((ushort)value).U8((byte)(value >> 16));
        public Writer U32(uint value) => U16((ushort)value).U16((ushort)(value >> 16));
        public Writer U64(ulong value) => U32((uint)value).U32((uint)(value >> 32));

        public Writer Var(ulong value)
        {
            for (; value >= 0x80; value >>= 7) U8((byte)(value | 0x80));
            return U8((byte)value);
        }

        public Writer Raw(ReadOnlySpan<byte> bytes)
        {
            if (Claim(bytes.Length)) bytes.CopyTo(Buffer.AsSpan(Size - bytes.Length));
            return this;
        }

        public Writer Bytes(ReadOnlySpan<byte> bytes) => Var((ulong)bytes.Length).Raw(bytes);

        // Null is empty, and half a surrogate pair becomes U+FFFD.
        public Writer Text(string text)
        {
            text = text ?? "";
            int size = Encoding.UTF8.GetByteCount(text);
            Var((ulong)size);
            if (Claim(size)) Encoding.UTF8.GetBytes(text, 0, text.Length, Buffer, Size - size);
            return this;
        }

        // Null is empty.
        public Writer List(IReadOnlyList<ulong> numbers)
        {
            int count = numbers?.Count ?? 0;
            Var((ulong)count);
            for (int i = 0; i < count; i++) Var(numbers[i]);
            return this;
        }

        // Starts a part, whose body is what is written until EndPart() is given the result.
        public int BeginPart(byte type)
        {
            int start = Size;
            U8(type).U8(0);
            return start;
        }

        // False if the part did not fit, and then none of it is left.
        public bool EndPart(int start)
        {
            int body = start + 2, length = Size - body;
            int extra = Ok ? VarSize((ulong)length) - 1 : 0;
            if (!Claim(extra))
            {
                Rewind(start);
                return false;
            }
            if (extra > 0) System.Buffer.BlockCopy(Buffer, body, Buffer, body + extra, length);
            Size = start + 1;
            Var((ulong)length);
            Size += length;
            return true;
        }

        void Rewind(int size)
        {
            Size = size;
            Ok = true;
        }

        bool Claim(int count)
        {
            Ok &= count <= Room;
            if (Ok) Size += count;
            return Ok;
        }
    }
}

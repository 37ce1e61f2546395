// Reads the protocol's types from a range of an array. Running off the end sets a flag that stays
// set, so a decoder reads all its fields and checks Ok once.
using System;
using System.Text;

namespace Hiroba.Wire
{
    internal struct Reader
    {
        readonly byte[] bytes;
        readonly int end;
        int at;
        bool failed;

        public Reader(byte[] bytes) : this(bytes, 0, bytes.Length) { }

        public Reader(byte[] bytes, int at, int count)
        {
            this.bytes = bytes;
            this.at = at;
            end = at + count;
            failed = false;
        }

        public bool Ok => !failed;
        public int Left => end - at;

        // What has not been read, which stays unread.
        public ReadOnlySpan<byte> Rest => new ReadOnlySpan<byte>(bytes, at, end - at);

        public ArraySegment<byte> RestAsSegment => new ArraySegment<byte>(bytes, at, end - at);

        public void Fail()
        {
            failed = true;
            at = end;
        }

        public byte U8()
        {
            if (at < end) return bytes[at++];
            Fail();
            return 0;
        }

        public bool Bool() => U8() != 0;
        public ushort U16() => (ushort)(U8() | U8() << 8);
        public int I24() => (U8() << 8 | U8() << 16 | U8() << 24) >> 8;
        public uint U32() => U16() | (uint)U16() << 16;
        public ulong U64() => U32() | (ulong)U32() << 32;

        public ulong Var()
        {
            ulong value = 0;
            for (int shift = 0; shift < 64; shift += 7)
            {
                byte next = U8();
                if (shift == 63 && next > 1) break;
                value |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80) return value;
            }
            Fail();
            return 0;
        }

        // A count or a code. What is too large for an int is not mistaken for a small one.
        public int VarInt() => (int)Math.Min(Var(), int.MaxValue);

        public Reader Take(ulong count)
        {
            if (count > (ulong)Left)
            {
                Fail();
                count = 0;
            }
            at += (int)count;
            return new Reader(bytes, at - (int)count, (int)count);
        }

        public Reader Bytes() => Take(Var());
        public string Text() => Bytes().RestAsText();
        public string RestAsText() => Encoding.UTF8.GetString(bytes, at, Left);

        // type u8 | length var | body
        public Reader Part(out byte type)
        {
            type = U8();
            return Bytes();
        }
    }
}

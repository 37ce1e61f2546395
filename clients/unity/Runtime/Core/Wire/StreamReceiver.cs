// The receiving end of a reliable, ordered stream of events, in a ring as large as its credit.
using System;
using System.Collections;

namespace Hiroba.Wire
{
    internal sealed class StreamReceiver
    {
        const int Window = Protocol.StreamWindow;
        const int MaxPartPrefix = 11;  // a type and the longest var

        readonly byte[] ring = new byte[Window];
        readonly BitArray early = new BitArray(Window);  // the bytes held beyond Received
        readonly byte[] front = new byte[Protocol.MaxEventSize];
        ulong consumed;

        // `start` is other than 0 only to test large offsets.
        public StreamReceiver(ulong start = 0)
        {
            consumed = Received = start;
        }

        public ulong Received { get; private set; }
        public ulong Limit => consumed + Window;

        // The next event is malformed or too large, so nothing more can be read.
        public bool Broken { get; private set; }

        // False if the piece is past the credit given.
        public bool HandlePiece(ulong offset, Reader data)
        {
            if (offset > Limit || (ulong)data.Left > Limit - offset) return false;
            for (; data.Left > 0; offset++)
            {
                byte value = data.U8();
                if (offset < Received) continue;
                ring[Index(offset)] = value;
                early[Index(offset)] = true;
            }
            for (; early[Index(Received)]; Received++) early[Index(Received)] = false;
            return true;
        }

        // Takes the next event, once it is whole. The body is valid until the next call.
        public bool PollEvent(out byte type, out Reader body)
        {
            type = 0;
            body = default(Reader);
            int held = (int)(Received - consumed);
            if (held == 0 || Broken) return false;

            int peeked = Math.Min(held, MaxPartPrefix);
            Reader prefix = Peek(consumed, peeked);
            type = prefix.U8();
            int size = prefix.VarInt();
            Broken = prefix.Ok ? size > Protocol.MaxEventSize : peeked == MaxPartPrefix;
            int prefixSize = peeked - prefix.Left;
            if (!prefix.Ok || Broken || prefixSize + size > held) return false;

            body = Peek(consumed + (ulong)prefixSize, size);
            consumed += (ulong)(prefixSize + size);
            return true;
        }

        static int Index(ulong offset) => (int)(offset & (Window - 1));

        Reader Peek(ulong offset, int count)
        {
            int beforeWrap = Math.Min(count, Window - Index(offset));
            Buffer.BlockCopy(ring, Index(offset), front, 0, beforeWrap);
            Buffer.BlockCopy(ring, 0, front, beforeWrap, count - beforeWrap);
            return new Reader(front, 0, count);
        }
    }
}

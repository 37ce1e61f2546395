// The sending end of a reliable, ordered stream of events. It knows nothing of packets or time.
using System;

namespace Hiroba.Wire
{
    internal sealed class StreamSender
    {
        byte[] bytes = new byte[4096];
        ulong bytesOffset;  // the stream offset of bytes[0]
        ulong received;
        ulong next;  // the first byte that was never sent
        ulong end;
        ulong limit;

        // One range that covers every loss: a few bytes sent twice cost less than a packet a hole.
        ulong lostBegin, lostEnd;

        // `start` is other than 0 only to test large offsets.
        public StreamSender(ulong start = 0)
        {
            bytesOffset = received = next = end = start;
            limit = start + Protocol.StreamWindow;
        }

        // The bytes that the peer does not have yet.
        public int Backlog => (int)(end - received);

        // Whether any bytes, new or lost, could be sent now.
        public bool Ready => lostBegin < lostEnd || next < Math.Min(end, limit);

        // Where the next piece starts.
        public ulong NextOffset => lostBegin < lostEnd ? lostBegin : next;

        public void Append(ReadOnlySpan<byte> data)
        {
            if ((int)(end - bytesOffset) + data.Length > bytes.Length)
            {
                // Half is kept free, so that the bytes are not moved for every event.
                int wanted = 2 * (Backlog + data.Length);
                byte[] target = wanted > bytes.Length ? new byte[2 * wanted] : bytes;
                Buffer.BlockCopy(bytes, (int)(received - bytesOffset), target, 0, Backlog);
                bytes = target;
                bytesOffset = received;
            }
            data.CopyTo(bytes.AsSpan((int)(end - bytesOffset)));
            end += (ulong)data.Length;
        }

        // Up to `maxSize` bytes from NextOffset, valid until the next Append().
        public ReadOnlySpan<byte> PollPiece(int maxSize)
        {
            bool resend = lostBegin < lostEnd;
            ulong offset = NextOffset;
            // A resend that reaches the new bytes runs on into them.
            ulong until = resend && lostEnd < next ? lostEnd : Math.Min(end, limit);
            ulong size = Math.Min((ulong)maxSize, until - offset);
            next = Math.Max(next, offset + size);
            if (resend) lostBegin = Math.Min(offset + size, lostEnd);
            return new ReadOnlySpan<byte>(bytes, (int)(offset - bytesOffset), (int)size);
        }

        public void HandleLoss(ulong offset, int size)
        {
            ulong from = Math.Max(offset, received), to = offset + (ulong)size;
            if (from >= to) return;
            bool first = lostBegin == lostEnd;
            lostBegin = first ? from : Math.Min(lostBegin, from);
            lostEnd = first ? to : Math.Max(lostEnd, to);
        }

        // False if the peer claims bytes that were never sent.
        public bool HandleCredit(ulong peerReceived, ulong peerLimit)
        {
            if (peerReceived > next) return false;
            limit = Math.Max(limit, peerLimit);
            received = Math.Max(received, peerReceived);
            lostBegin = Math.Min(Math.Max(received, lostBegin), lostEnd);
            return true;
        }
    }
}

// App data waiting for the next tick's packet. What would have to wait longer is refused.
using System;
using Hiroba.Wire;

namespace Hiroba.Session
{
    internal sealed class DataOutbox
    {
        const int Capacity = 4096;
        const float MaxRadius = 1e5f;

        readonly ushort[] sequences = new ushort[256];
        readonly Writer scratch = new Writer(Protocol.MaxDatagramSize);
        readonly Writer parts = new Writer(Capacity);
        int sent, due;  // offsets in `parts`

        public bool HasDue => sent < due;

        public bool Add(byte channel, ReadOnlySpan<byte> payload, DataOptions options, int datagramSize)
        {
            if (payload.Length > Protocol.MaxDataSize || !(options.Radius >= 0)) return false;
            // Rounded up, because 0 means everyone.
            ulong radius = (ulong)Math.Ceiling(Math.Min(options.Radius, MaxRadius) * 1000);
            scratch.Reset(Math.Min(parts.Room, datagramSize - Link.Overhead - Link.MaxBareSize));
            int part = scratch.BeginPart((byte)PacketPart.SendData);
            scratch.U8(channel).U16(sequences[channel]).Var(radius).List(options.To).Raw(payload);
            if (!scratch.EndPart(part)) return false;
            sequences[channel]++;
            parts.Raw(scratch.Written);
            return true;
        }

        public void HandleTick() => due = parts.Size;

        // Adds as many of the parts that are due as fit.
        public void Write(Writer packet)
        {
            while (HasDue)
            {
                var waiting = new Reader(parts.Buffer, sent, parts.Size - sent);
                waiting.Part(out byte _);
                int size = parts.Size - sent - waiting.Left;
                if (size > packet.Room) return;
                packet.Raw(parts.Written.Slice(sent, size));
                sent += size;
            }
            if (sent == parts.Size) Clear();
        }

        public void Clear()
        {
            parts.Reset();
            sent = due = 0;
        }
    }
}

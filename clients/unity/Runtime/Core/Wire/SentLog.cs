// The packets in flight. From acknowledgements it learns their fate, the round trip and the loss.
using System;

namespace Hiroba.Wire
{
    internal struct SentPacket
    {
        public uint Number;
        public double SentAt;
        public ulong StreamOffset;
        public int StreamSize;
    }

    internal sealed class SentLog
    {
        const int Capacity = 256;

        // The 50 ms that the protocol gives the relay, and a frame or two.
        const double AckAllowance = 0.08;
        const double MinReorderWindow = 0.01;
        const double LossGain = 1.0 / 64;

        // A packet stays on after it is reported: its late Ack is how a slower path is learnt.
        struct Entry
        {
            public SentPacket Packet;
            public bool Acked, Lost, Reported;
        }

        // A ring, in which `first` and `end` only grow.
        readonly Entry[] entries = new Entry[Capacity];
        long first, end;
        bool sampled;

        // In seconds, smoothed as in RFC 6298.
        public double RoundTrip { get; private set; } = 0.1;
        public double Variation { get; private set; } = 0.025;

        // The share of recent packets that were lost, 0..1.
        public double Loss { get; private set; }

        // PollLost() must have returned false since the last packet, which makes room for this one.
        public void Add(SentPacket packet) =>
            entries[end++ % Capacity] = new Entry { Packet = packet };

        public void HandleAck(ReplayWindow acked, double delay, double now)
        {
            // A missing packet is lost once one sent clearly later has arrived.
            double lostBefore = double.NegativeInfinity;
            for (long i = end - 1; i >= first; i--)
            {
                ref Entry entry = ref entries[i % Capacity];
                if (entry.Acked || entry.Lost) continue;
                if (entry.Packet.Number == acked.Largest)
                {
                    SampleRoundTrip(Math.Max(0, now - entry.Packet.SentAt - delay));
                    lostBefore = entry.Packet.SentAt - Math.Max(MinReorderWindow, 2 * Variation);
                }
                entry.Acked = acked.Contains(entry.Packet.Number);
                entry.Lost = !entry.Acked && entry.Packet.SentAt < lostBefore;
                if (entry.Acked || entry.Lost) Loss += ((entry.Lost ? 1 : 0) - Loss) * LossGain;
            }
        }

        // A packet whose contents should be sent again, being lost or overdue. Each comes once.
        public bool PollLost(double now, out SentPacket packet)
        {
            double overdueBefore = now - RoundTrip - 4 * Variation - AckAllowance;
            for (long i = first; i < end; i++)
            {
                ref Entry entry = ref entries[i % Capacity];
                bool settled = entry.Acked || entry.Lost || end - i == Capacity;
                if (!settled && entry.Packet.SentAt >= overdueBefore) break;
                if (settled && i == first) first++;
                if (entry.Acked || entry.Reported) continue;
                entry.Reported = true;
                packet = entry.Packet;
                return true;
            }
            packet = default(SentPacket);
            return false;
        }

        // When a recent packet was sent, even one that has been acknowledged since.
        public double? SentAt(ulong number)
        {
            for (long i = end - 1; i >= Math.Max(0, end - Capacity); i--)
            {
                SentPacket packet = entries[i % Capacity].Packet;
                if (packet.Number == number) return packet.SentAt;
            }
            return null;
        }

        void SampleRoundTrip(double sample)
        {
            Variation += sampled ? (Math.Abs(sample - RoundTrip) - Variation) / 4
                                 : sample / 2 - Variation;
            RoundTrip += (sample - RoundTrip) / (sampled ? 8 : 1);
            sampled = true;
        }
    }
}

// One direction of a bad network, which a seed makes repeatable.
using System;
using System.Collections.Generic;

namespace Hiroba.Tests
{
    sealed class Network
    {
        readonly Random random;
        readonly List<KeyValuePair<double, byte[]>> flying = new List<KeyValuePair<double, byte[]>>();

        public Network(int seed)
        {
            random = new Random(seed);
        }

        public double Loss { get; set; }
        public double Duplication { get; set; }
        public double Latency { get; set; }
        public double Jitter { get; set; }  // added evenly, so it also reorders

        public void Send(byte[] datagram, double now)
        {
            for (int copies = random.NextDouble() < Duplication ? 2 : 1; copies > 0; copies--)
            {
                if (random.NextDouble() < Loss) continue;
                double due = now + Latency + Jitter * random.NextDouble();
                flying.Insert(flying.FindLastIndex(other => other.Key <= due) + 1,
                              new KeyValuePair<double, byte[]>(due, datagram));
            }
        }

        // Null if nothing has arrived.
        public byte[] Receive(double now)
        {
            if (flying.Count == 0 || flying[0].Key > now) return null;
            byte[] datagram = flying[0].Value;
            flying.RemoveAt(0);
            return datagram;
        }

        public int Receive(byte[] buffer, double now)
        {
            byte[] datagram = Receive(now);
            if (datagram == null) return -1;
            int size = Math.Min(datagram.Length, buffer.Length);
            Buffer.BlockCopy(datagram, 0, buffer, 0, size);
            return size;
        }
    }
}

// Which of the latest 64 packet numbers have been received, and that set as an Ack spells it:
// runs of received and of missing numbers in turn, downwards from the largest.
using System;

namespace Hiroba.Wire
{
    internal struct ReplayWindow
    {
        const int Size = 64;
        const int MaxRunsWritten = 15;

        // Bit n stands for Largest - n.
        ulong bits;

        public uint Largest { get; private set; }
        public bool IsEmpty => bits == 0;

        public bool IsNewest(uint number) => IsEmpty || number > Largest;

        public bool Contains(uint number) =>
            number <= Largest && Largest - number < Size && Bit((int)(Largest - number));

        public bool IsFresh(uint number) =>
            IsNewest(number) || (Largest - number < Size && !Contains(number));

        // The number must be fresh.
        public void Insert(uint number)
        {
            if (IsNewest(number))
            {
                // C# takes a shift's count modulo 64.
                bits = number - Largest < Size ? bits << (int)(number - Largest) : 0;
                Largest = number;
            }
            bits |= 1UL << (int)(Largest - number);
        }

        public void WriteRuns(Writer output)
        {
            for (int at = 0, runs = 0; at < Size && bits >> at != 0 && runs < MaxRunsWritten; runs++)
            {
                int start = at;
                while (at < Size && Bit(at) == Bit(start)) at++;
                output.Var((ulong)(at - start));
            }
        }

        // Reads to the end of `input`.
        public static ReplayWindow FromRuns(uint largest, ref Reader input)
        {
            var window = new ReplayWindow { Largest = largest };
            int at = 0;
            for (bool received = true; input.Left > 0; received = !received)
            {
                int end = at + Math.Min(input.VarInt(), Size - at);
                for (; at < end; at++) window.bits |= (received ? 1UL : 0UL) << at;
            }
            if (!window.Bit(0)) input.Fail();
            return window;
        }

        bool Bit(int index) => (bits >> index & 1) != 0;
    }
}

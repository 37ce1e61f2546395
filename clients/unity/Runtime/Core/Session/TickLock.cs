// When to send poses: once a tick and, going by the relay's Leads, just in time for that tick.
using System;

namespace Hiroba.Session
{
    internal sealed class TickLock
    {
        const double Margin = 0.002;
        const double Gain = 0.125;

        readonly double interval;
        double due, lastPolled;
        double frame;  // how long a pose can be due before an Update() notices

        public TickLock(double interval, double now)
        {
            this.interval = interval;
            due = lastPolled = now;
        }

        // True once a tick. Call it every frame.
        public bool Poll(double now)
        {
            frame += (Math.Min(now - lastPolled, interval) - frame) * Gain;
            lastPolled = now;
            if (now < due) return false;
            due += (Math.Floor((now - due) / interval) + 1) * interval;
            return true;
        }

        // A pose sent at `sentAt` could have gone `lead` later. One that missed its tick shows a
        // lead of nearly a whole tick, which comes to the same phase.
        public void HandleLead(double sentAt, double lead, double jitter)
        {
            double ideal = sentAt + lead - Math.Min(frame + jitter + Margin, interval);
            due += Math.IEEERemainder(ideal - due, interval) * Gain;
        }
    }
}

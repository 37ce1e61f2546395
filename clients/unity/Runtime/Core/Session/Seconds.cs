// Inside the client, times and lengths of time are seconds in a double.
using System;

namespace Hiroba.Session
{
    internal static class Seconds
    {
        const double Longest = 1e9;

        // TimeSpan.FromSeconds() rounds to a millisecond, and throws on a number that is too large.
        public static TimeSpan ToTimeSpan(double seconds) =>
            new TimeSpan((long)Math.Round(Math.Min(seconds, Longest) * TimeSpan.TicksPerSecond));
    }
}

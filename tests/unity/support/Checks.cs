// Assertions, and the small helpers that most tests use.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Hiroba.Tests
{
    static class Checks
    {
        public static void Check(bool condition, string what = "the condition")
        {
            if (!condition) throw new Exception($"not true: {what}");
        }

        public static void Equal<T>(T expected, T actual)
        {
            if (!Equals(expected, actual)) throw new Exception($"expected {expected}, got {actual}");
        }

        public static void Sequence<T>(IEnumerable<T> actual, params T[] expected) =>
            Equal(string.Join(" | ", expected), string.Join(" | ", actual));

        public static void Near(double expected, double actual, double tolerance) =>
            Check(Math.Abs(expected - actual) <= tolerance, $"{actual} is {expected} ± {tolerance}");

        public static bool IsAt(EntityPose? pose, float x, float y = 0, float z = 0) =>
            pose.HasValue && Vec3.Distance(pose.Value.Position, new Vec3(x, y, z)) < 0.005;

        public static EntityPose At(float x, float y = 0, float z = 0) =>
            new EntityPose(new Vec3(x, y, z));

        public static string Hex(ReadOnlySpan<byte> bytes) =>
            BitConverter.ToString(bytes.ToArray()).Replace("-", "").ToLowerInvariant();

        public static byte[] Unhex(string hex)
        {
            hex = hex.Replace(" ", "");
            return Enumerable.Range(0, hex.Length / 2)
                             .Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();
        }

        public static byte[] Bytes(this Random random, int count)
        {
            var bytes = new byte[count];
            random.NextBytes(bytes);
            return bytes;
        }
    }
}

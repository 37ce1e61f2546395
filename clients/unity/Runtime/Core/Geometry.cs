// Positions, rotations and poses, in Unity's conventions but with no reference to it.
using System;

namespace Hiroba
{
    /// <summary>Metres along Unity's axes: left-handed, y up.</summary>
    public struct Vec3
    {
        public float X, Y, Z;

        public Vec3(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public static Vec3 operator +(Vec3 a, Vec3 b) => new Vec3(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vec3 operator -(Vec3 a, Vec3 b) => new Vec3(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Vec3 operator *(Vec3 v, float k) => new Vec3(v.X * k, v.Y * k, v.Z * k);

        public static float Dot(Vec3 a, Vec3 b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z;
        public static float Distance(Vec3 a, Vec3 b) => (float)Math.Sqrt(Dot(a - b, a - b));

        public static Vec3 Cross(Vec3 a, Vec3 b) =>
            new Vec3(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>A rotation. One that is all zeros is sent as no rotation.</summary>
    public struct Quat
    {
        public float X, Y, Z, W;

        public Quat(float x, float y, float z, float w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        public static Quat Identity => new Quat(0, 0, 0, 1);

        /// <summary>Of length 1. What has no direction or is not finite becomes Identity.</summary>
        public Quat Normalized
        {
            get
            {
                float length = (float)Math.Sqrt(Dot(this, this));
                if (!float.IsNormal(length)) return Identity;
                return new Quat(X / length, Y / length, Z / length, W / length);
            }
        }

        /// <summary>From angles in degrees, applied in the order z, x, y.</summary>
        public static Quat FromEuler(Vec3 degrees) =>
            About(new Vec3(0, 1, 0), degrees.Y) * About(new Vec3(1, 0, 0), degrees.X) *
            About(new Vec3(0, 0, 1), degrees.Z);

        /// <summary>The rotation b, then a.</summary>
        public static Quat operator *(Quat a, Quat b)
        {
            Vec3 u = new Vec3(a.X, a.Y, a.Z), v = new Vec3(b.X, b.Y, b.Z);
            Vec3 axis = v * a.W + u * b.W + Vec3.Cross(u, v);
            return new Quat(axis.X, axis.Y, axis.Z, a.W * b.W - Vec3.Dot(u, v));
        }

        public Vec3 Rotate(Vec3 v)
        {
            var axis = new Vec3(X, Y, Z);
            Vec3 twice = Vec3.Cross(axis, v) * 2;
            return v + twice * W + Vec3.Cross(axis, twice);
        }

        public static float Dot(Quat a, Quat b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z + a.W * b.W;

        /// <summary>The rotation a share t of the shorter way from a to b.</summary>
        public static Quat Lerp(Quat a, Quat b, float t)
        {
            float s = 1 - t;
            if (Dot(a, b) < 0) t = -t;
            return new Quat(a.X * s + b.X * t, a.Y * s + b.Y * t, a.Z * s + b.Z * t,
                            a.W * s + b.W * t).Normalized;
        }

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");

        static Quat About(Vec3 axis, float degrees)
        {
            double half = degrees * Math.PI / 360;
            Vec3 v = axis * (float)Math.Sin(half);
            return new Quat(v.X, v.Y, v.Z, (float)Math.Cos(half));
        }
    }

    /// <summary>Where an entity is. Not named Pose, which UnityEngine has taken.</summary>
    public struct EntityPose
    {
        public Vec3 Position;
        public Quat Rotation;

        /// <summary>The game's own, for animation.</summary>
        public byte State;

        /// <summary>Counts modulo 8. Nobody interpolates across a change.</summary>
        public byte Teleports;

        public EntityPose(Vec3 position) : this(position, Quat.Identity) { }

        public EntityPose(Vec3 position, Quat rotation, byte state = 0, byte teleports = 0)
        {
            Position = position;
            Rotation = rotation;
            State = state;
            Teleports = teleports;
        }
    }
}

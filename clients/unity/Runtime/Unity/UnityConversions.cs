// Between the core's geometry and Unity's. The axes are the same.
using UnityEngine;

namespace Hiroba
{
    public static class UnityConversions
    {
        public static Vec3 ToHiroba(this Vector3 v) => new Vec3(v.x, v.y, v.z);
        public static Quat ToHiroba(this Quaternion q) => new Quat(q.x, q.y, q.z, q.w);
        public static Vector3 ToUnity(this Vec3 v) => new Vector3(v.X, v.Y, v.Z);
        public static Quaternion ToUnity(this Quat q) => new Quaternion(q.X, q.Y, q.Z, q.W);

        /// <summary>Where the transform is in the world.</summary>
        public static EntityPose ToPose(this Transform transform, byte state = 0) =>
            new EntityPose(transform.position.ToHiroba(), transform.rotation.ToHiroba(), state);

        public static void MoveTo(this Transform transform, EntityPose pose) =>
            transform.SetPositionAndRotation(pose.Position.ToUnity(), pose.Rotation.ToUnity());
    }
}

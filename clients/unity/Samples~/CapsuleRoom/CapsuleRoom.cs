// The whole sample. Put this on an empty object in a scene that has a camera, and press Play.
using UnityEngine;

namespace Hiroba.Samples
{
    [RequireComponent(typeof(HirobaConnection))]
    public sealed class CapsuleRoom : MonoBehaviour
    {
        void Start()
        {
            // Otherwise the window without the focus pauses, and two players on one desk stand still.
            Application.runInBackground = true;
            HirobaConnection connection = GetComponent<HirobaConnection>();
            if (connection.DisplayName == "") connection.DisplayName = $"Guest {Random.Range(1, 100)}";
            gameObject.AddComponent<AvatarSpawner>();
            gameObject.AddComponent<ChatBox>();

            AddShape(PrimitiveType.Plane, transform, Vector3.zero).localScale = Vector3.one * 3;
            Transform ball = AddShape(PrimitiveType.Sphere, transform, new Vector3(0, 0.25f, 2));
            ball.localScale = Vector3.one * 0.5f;
            ball.name = "ball";

            var player = new GameObject("Player");
            player.transform.SetParent(transform, false);
            player.transform.localPosition = new Vector3(Random.Range(-3f, 3f), 0, 0);
            AddShape(PrimitiveType.Capsule, player.transform, Vector3.up);
            player.AddComponent<LocalAvatar>();
            player.AddComponent<CapsulePlayer>().Ball = ball.gameObject.AddComponent<SharedObject>();

            if (Camera.main == null) return;
            Camera.main.transform.SetPositionAndRotation(
                new Vector3(0, 8, -10), Quaternion.LookRotation(new Vector3(0, -8, 10)));
        }

        static Transform AddShape(PrimitiveType type, Transform parent, Vector3 at)
        {
            Transform shape = GameObject.CreatePrimitive(type).transform;
            shape.SetParent(parent, false);
            shape.localPosition = at;
            return shape;
        }
    }
}

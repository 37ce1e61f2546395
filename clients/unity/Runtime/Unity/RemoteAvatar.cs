// What an AvatarSpawner puts on each object that it makes.
using UnityEngine;

namespace Hiroba
{
    public sealed class RemoteAvatar : MonoBehaviour
    {
        /// <summary>The member or the NPC: its name, properties and opaque bytes.</summary>
        public Entity Entity { get; internal set; }

        /// <summary>The state byte of the pose being shown, for an Animator.</summary>
        public byte State { get; internal set; }

        internal string ModelId { get; set; }
    }
}

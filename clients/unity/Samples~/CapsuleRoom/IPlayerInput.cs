// What the player wants, whatever it is said with: a keyboard, a pad or a headset.
using UnityEngine;

namespace Hiroba.Samples
{
    public interface IPlayerInput
    {
        /// <summary>Along the ground, at most 1 long.</summary>
        Vector3 Move { get; }
        bool Run { get; }

        // True for the one frame in which it is pressed.
        bool Jump { get; }
        bool Grab { get; }
    }
}

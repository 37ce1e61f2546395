// Moves on a flat floor as its input says, and tells the LocalAvatar its gait.
using UnityEngine;

namespace Hiroba.Samples
{
    [RequireComponent(typeof(LocalAvatar))]
    public sealed class CapsulePlayer : MonoBehaviour
    {
        const float WalkSpeed = 2, RunSpeed = 5, JumpSpeed = 5, Gravity = 12;
        const float LandingSeconds = 0.15f, Reach = 2;

        public SharedObject Ball;

        readonly StateMachine<Gait, Cue> gait = new StateMachine<Gait, Cue>(Locomotion.MakeTable());
        LocalAvatar avatar;
        float climb, secondsInState;

        public IPlayerInput Controls { get; set; } = new KeyboardInput();

        void Awake()
        {
            avatar = GetComponent<LocalAvatar>();
            gait.OnStart += state =>
            {
                avatar.State = (byte)state;
                secondsInState = 0;
                if (state == Gait.Jump) climb = JumpSpeed;
            };
        }

        void Update()
        {
            Vector3 move = Controls.Move;
            secondsInState += Time.deltaTime;
            gait.Set(Cue.Moving, move.sqrMagnitude > 0);
            gait.Set(Cue.Running, Controls.Run);
            gait.Set(Cue.Grounded, transform.position.y <= 0);
            gait.Set(Cue.Rising, climb > 0);
            gait.Set(Cue.Recovered, secondsInState >= LandingSeconds);
            if (Controls.Jump) gait.Set(Cue.JumpPressed);
            gait.Tick();

            Vector3 velocity = move * (Controls.Run ? RunSpeed : WalkSpeed) + Vector3.up * climb;
            Vector3 position = transform.position + velocity * Time.deltaTime;
            climb = position.y > 0 ? climb - Gravity * Time.deltaTime : 0;
            position.y = Mathf.Max(0, position.y);
            transform.position = position;
            if (move.sqrMagnitude > 0) transform.rotation = Quaternion.LookRotation(move);
            if (Controls.Grab && Ball != null) Grab();
        }

        void Grab()
        {
            ulong self = avatar.Connection.Client.Room.Self;
            if (Ball.IsMine && Ball.Entity.Parent == self)
            {
                Ball.Release();
            }
            else if ((Ball.transform.position - transform.position).sqrMagnitude < Reach * Reach)
            {
                // Requests keep their order, so if the Take fails the Attach is denied.
                Ball.Take();
                Ball.Attach(self, 0, new Vector3(0, 1, 0.8f));
            }
        }
    }
}

// The player's state table. The states have the numbers that NPCs send, so one Animator serves both.
namespace Hiroba.Samples
{
    public enum Gait : byte { Idle, Walk, Run, Jump, Fall, Land }

    public enum Cue { Moving, Running, Grounded, Rising, JumpPressed, Recovered }

    public static class Locomotion
    {
        public static StateTable<Gait, Cue> MakeTable()
        {
            Gait[] standing = { Gait.Idle, Gait.Walk, Gait.Run };
            return new StateTable<Gait, Cue>(Cue.JumpPressed)
                .Rule(standing, Gait.Jump, when: new[] { Cue.JumpPressed, Cue.Grounded })
                .Rule(standing, Gait.Fall, unless: new[] { Cue.Grounded })
                .Rule(new[] { Gait.Jump }, Gait.Fall, unless: new[] { Cue.Rising })
                .Rule(new[] { Gait.Fall }, Gait.Land, when: new[] { Cue.Grounded })
                .Rule(new[] { Gait.Land }, Gait.Idle, when: new[] { Cue.Recovered })
                .Rule(standing, Gait.Run, when: new[] { Cue.Moving, Cue.Running })
                .Rule(standing, Gait.Walk, when: new[] { Cue.Moving }, unless: new[] { Cue.Running })
                .Rule(standing, Gait.Idle, unless: new[] { Cue.Moving });
        }
    }
}

// Poses on their way out and in: tick lock, rest, the jitter buffer, and what they cost.
using System;
using System.Collections.Generic;
using System.Linq;
using Hiroba.Wire;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class MotionTests
    {
        const double Tick = 1.0 / FakeRelay.TickRate;
        const ulong Other = 2, Slot = 5;

        static Rig WithOther(int seed = 1)
        {
            Rig rig = new Rig(seed: seed).Join();
            rig.Relay.Spawn(Other, Slot);
            rig.Run(0.1);
            return rig;
        }

        // The room's clock is the relay's.
        static void EachTick(Rig rig, Action<ulong> run)
        {
            ulong tick = (ulong)(rig.Relay.Now / Tick);
            rig.EachStep = () =>
            {
                if (rig.Relay.Now >= (tick + 1) * Tick) run(++tick);
            };
        }

        static float X(Rig rig) => rig.Client.Pose(Other).Value.Position.X;

        // Both the walker's link and the watcher's lose 5% and jitter by 30 ms.
        [Test]
        static void OnABadLinkAnAvatarWalkingACircleNeverStepsBackAndStaysWithin5Cm()
        {
            const double Radius = 3, Speed = 1.5;
            for (int seed = 1; seed <= 10; seed++)
            {
                Rig rig = WithOther(seed);
                rig.Frame = seed % 2 == 0 ? 1.0 / 60 : 1.0 / 90;
                var uplink = new Network(seed + 2000) { Loss = 0.05, Jitter = 0.03 };
                rig.Relay.Down.Loss = 0.05;
                rig.Relay.Down.Jitter = 0.03;
                rig.Relay.Down.Latency = 0.02;
                double start = rig.Relay.Now, phase = Tick * seed / 10;
                EachTick(rig, tick =>
                {
                    uplink.Send(BitConverter.GetBytes(tick * Tick - phase), tick * Tick - phase);
                    double captured = 0;
                    for (byte[] sent; (sent = uplink.Receive(tick * Tick)) != null;)
                    {
                        captured = Math.Max(captured, BitConverter.ToDouble(sent, 0));
                    }
                    if (captured == 0) return;
                    double turn = (captured - start) * Speed / Radius;
                    rig.Relay.SendPose(
                        tick, Slot, At((float)(Radius * Math.Cos(turn)), 0, (float)(Radius * Math.Sin(turn))),
                        (int)Math.Round((tick * Tick - captured) * 1000));
                });
                rig.Run(0.5);

                double? last = null;
                rig.EachFrame = () =>
                {
                    Vec3 at = rig.Client.Pose(Other).Value.Position;
                    double angle = Math.Atan2(at.Z, at.X);
                    Near(Radius, Vec3.Distance(at, default(Vec3)), 0.05);
                    double step = Math.IEEERemainder(angle - (last ?? angle), 2 * Math.PI) * Radius;
                    Check(step >= 0, $"seed {seed} steps forward, not by {step} m");
                    double trueAngle = (rig.Relay.Now - start) * Speed / Radius;
                    double behind = Math.IEEERemainder(trueAngle - angle, 2 * Math.PI) * Radius / Speed;
                    Check(behind > 0 && behind < 0.3, $"seed {seed} is {behind} s behind");
                    last = angle;
                };
                rig.Run(60);
            }
        }

        [Test]
        static void TheDelayGrowsWithJitterAndShrinksAfterIt()
        {
            Rig rig = WithOther();
            EachTick(rig, tick => rig.Relay.SendPose(tick, Slot, At(tick * 0.05f)));
            rig.EachFrame = () => X(rig);
            var delays = new List<double>();
            foreach (double jitter in new[] { 0, 0.1, 0 })
            {
                rig.Relay.Down.Jitter = jitter;
                rig.Run(20);
                delays.Add(rig.Client.Find(Other).Delay.TotalSeconds);
            }
            Check(delays[0] < 0.055 && delays[1] > 0.11 && delays[2] < 0.055, string.Join(" ", delays));
        }

        [Test]
        static void WhenPosesStopItCarriesOnBrieflyAndThenSettlesOnTheLast()
        {
            Rig rig = WithOther();
            float x = 0, furthest = 0;
            EachTick(rig, tick => rig.Relay.SendPose(tick, Slot, At(x += (float)Tick)));
            rig.Run(2);
            rig.EachStep = null;
            rig.EachFrame = () => furthest = Math.Max(furthest, X(rig));
            rig.Run(1);
            Near(x + 0.1, furthest, 0.01);
            Near(x, X(rig), 0.001);
        }

        [Test]
        static void OneThatSaysItHasStoppedDoesNotOvershootAndLaterSetsOffSmoothly()
        {
            Rig rig = WithOther();
            float x = 0, shown = 0;
            rig.EachFrame = () =>
            {
                Near(0.012, X(rig) - shown, 0.0121);
                shown = X(rig);
            };
            for (int walk = 0; walk < 3; walk++)
            {
                int left = 30;
                EachTick(rig, tick =>
                {
                    if (left > 0) x += (float)Tick;
                    if (left-- >= 0) rig.Relay.SendPose(tick, Slot, At(x));
                });
                rig.Run(5);
                Near(x, shown, 0.001);
            }
        }

        [Test]
        static void TeleportsSnapAllTheWayRoundTheirCounter()
        {
            Rig rig = WithOther();
            int ticks = 0;
            var seen = new HashSet<float>();
            EachTick(rig, tick => rig.Relay.SendPose(tick, Slot, new EntityPose(
                new Vec3(++ticks / 5 * 100, 0, ticks * 0.01f), Quat.Identity, 0, (byte)(ticks / 5))));
            rig.EachFrame = () => seen.Add(X(rig));
            rig.RunUntil(() => seen.Contains(2000));
            Sequence(seen, Enumerable.Range(0, 21).Select(n => n * 100f).ToArray());
        }

        [Test]
        static void APoseMovesNeitherASlotsNextHolderNorBackToAnOlderPacket()
        {
            Rig rig = new Rig().Join();
            const ulong Late = 1UL << 32;
            rig.Relay.Spawn(Other, Slot, tick: Late);
            rig.Run(0.1);
            rig.Relay.SendPose(Late, Slot, At(1));
            rig.Relay.SendPose(Late + 1, Slot + 1, At(2));
            rig.Run(0.1);
            Check(IsAt(rig.Client.Find(Other).LatestPose, 0));

            rig.Relay.Down.Latency = 0.05;
            rig.Relay.SendPose(Late + 2, Slot, At(3));
            rig.Relay.Down.Latency = 0;
            rig.Relay.SendPose(Late + 3, Slot, At(4));
            rig.Run(1);
            Check(IsAt(rig.Client.Pose(Other), 4));
        }

        [Test]
        static void ALoopOfParentsHasNoWorldPose()
        {
            Rig rig = new Rig().Join();
            rig.Relay.Spawn(2, 2, type: EntityType.Object, parent: 3);
            rig.Relay.Spawn(3, 3, type: EntityType.Object, parent: 2);
            rig.Run(0.1);
            Check(rig.Client.Pose(2).HasValue && !rig.Client.WorldPose(2).HasValue);
        }

        [Test]
        static void APoseGoesOutOnceATickAndAtRestOnlyUntilItHasArrived()
        {
            Rig rig = new Rig { Frame = 1.0 / 144 }.Join();
            float x = 0;
            rig.EachFrame = () => rig.Client.SetPose(At(x += 0.01f));
            rig.Run(2);
            Near(60, rig.Relay.PartsOf(PacketPart.Pose).Count(), 1);

            rig.Relay.Up.Loss = 1;
            rig.EachFrame = () => rig.Client.SetPose(At(-7));
            rig.Run(0.5);
            rig.Relay.Up.Loss = 0;
            rig.Run(0.5);
            var last = new Reader(rig.Relay.PartsOf(PacketPart.Pose).Last().Body);
            last.U32();
            Check(IsAt(PoseCodec.Read(ref last).Pose, -7));

            rig.Relay.Parts.Clear();
            rig.Run(4);
            Equal(0, rig.Relay.PartsOf(PacketPart.Pose).Count());
            Near(10, rig.Relay.PartsOf(PacketPart.Credit).Count(), 1);
        }

        [Test]
        static void EveryOwnedObjectGetsItsTurnWhenATickCannotHoldThemAll()
        {
            Rig rig = new Rig().Join();
            for (ulong id = 2; id < 102; id++) rig.Relay.Spawn(id, id, 0, EntityType.Object, FakeRelay.Self);
            rig.Run(0.5);
            float x = 0;
            rig.EachFrame = () =>
            {
                for (ulong id = 2; id < 102; id++) Check(rig.Client.SetObjectPose(id, At(x++), new byte[255]));
            };
            rig.Run(0.3);
            Equal(100, rig.Relay.PartsOf(PacketPart.ObjectPose).Select(p => p.Body[0]).Distinct().Count());
        }

        [Test]
        static void ThePoseFromBeforeARefusedPlaceStillReachesTheRelay()
        {
            Rig rig = new Rig().Join();
            rig.Relay.Spawn(2, 2, 0, EntityType.Object, FakeRelay.Self);
            rig.Run(0.5);
            Check(rig.Client.SetObjectPose(2, At(7)));
            Check(rig.Client.Release(2, At(9)));
            rig.Run(0.2);
            Check(!rig.Relay.PartsOf(PacketPart.ObjectPose).Any());
            byte request = rig.Relay.Requests.Last().Body[0];
            rig.Relay.SendEvent(EventType.Result, body => body.Var(request).Var((ulong)Status.Limit).Var(0));
            rig.Run(0.2);
            Check(rig.Relay.PartsOf(PacketPart.ObjectPose).Any());
        }

        [Test]
        static void TickLockMakesPosesArriveJustBeforeTheTickFromAnyPhase()
        {
            for (double latency = 0; latency < Tick; latency += Tick / 5)
            {
                Rig rig = new Rig { Frame = 1.0 / 144 }.Join();
                rig.Relay.Up.Latency = latency;
                float x = 0;
                rig.Client.OnPoseDue += now => rig.Client.SetPose(At(x++));
                var leads = new List<double>();
                EachTick(rig, tick =>
                {
                    FakeRelay.Heard pose = rig.Relay.PartsOf(PacketPart.Pose).LastOrDefault();
                    rig.Relay.Parts.Clear();
                    if (pose == null) return;
                    leads.Add(rig.Relay.Now - pose.At);
                    rig.Relay.SendPart(PacketPart.Lead,
                                       body => body.Var(pose.Packet).Var((ulong)(leads.Last() * 1e4)));
                });
                rig.Run(3);
                leads.Clear();
                rig.Run(2);
                Near(60, leads.Count, 1);
                Check(leads.Max() < Tick / 2, $"leads of up to {leads.Max()} s are short");
            }
        }

        [Test]
        static void InAFullMovingRoomAFrameAllocatesNothing()
        {
            Rig rig = new Rig().Join();
            rig.Relay.Down.Loss = rig.Relay.Up.Loss = 0.05;
            for (ulong id = 2; id <= 30; id++) rig.Relay.Spawn(id, id);
            rig.Relay.Spawn(31, 31, 0, EntityType.Object, FakeRelay.Self);
            rig.Run(2);
            var voice = new byte[80];
            int poses = 0, frames = 0;
            rig.Client.OnPose += update => poses++;
            rig.Client.OnData += data => frames++;
            rig.Client.OnData += data => frames++;
            EachTick(rig, tick =>
            {
                rig.Relay.SendPart(PacketPart.Snapshot, body =>
                {
                    body.Var(tick);
                    for (ulong id = 2; id <= 30; id++) FakeRelay.WritePose(body.Var(id), At(tick * 0.05f));
                });
                rig.Relay.SendPart(PacketPart.Data, body => body.Var(2).U8(0).U16(0).Raw(voice));
            });

            long allocated = 0;
            for (int frame = -60; frame < 600; frame++)
            {
                rig.Sleep(rig.Frame);
                long before = GC.GetAllocatedBytesForCurrentThread() - rig.Relay.AllocatedInSend;
                rig.Client.SetPose(At(frame), voice);
                rig.Client.SetObjectPose(31, At(frame));
                rig.Client.SendData(0, voice);
                rig.Client.Update();
                foreach (Entity entity in rig.Client.Room.Entities) rig.Client.WorldPose(entity.Id);
                long after = GC.GetAllocatedBytesForCurrentThread() - rig.Relay.AllocatedInSend;
                if (frame >= 0) allocated += after - before;
            }
            Check(poses > 29 * 280 && frames > 2 * 280, "the room was full and moving");
            Equal(0L, allocated);
        }
    }
}

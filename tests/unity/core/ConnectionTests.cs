// Joining, silence, pauses and rejoining, on a fake clock.
using System;
using System.Collections.Generic;
using System.Linq;
using Hiroba.Wire;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class ConnectionTests
    {
        [Test]
        static void WhatCannotBeAskedIsRefusedWithNothingSent()
        {
            var rig = new Rig();
            string url = rig.Relay.Url;
            foreach (JoinOptions options in new[]
            {
                new JoinOptions(),
                new JoinOptions { Url = "hiroba://127.0.0.1/", Token = "a token with no key" },
                new JoinOptions { Url = url, DeviceSecret = new byte[5] },
                new JoinOptions { Url = url, Room = new string('r', 900) },
                new JoinOptions { Url = url, Name = new string('n', 20000) },
                new JoinOptions { Url = url, Token = new string('t', 601) },
            })
            {
                rig.Client.Connect(options);
                rig.Run(0.1);
                Reason reason = options.Token?.Length > 600 ? Reason.TokenTooLarge : Reason.BadRequest;
                Equal($"Disconnected {reason}", rig.States.Last());
            }
            Equal(0L, rig.Client.Stats.DatagramsSent);
        }

        [Test]
        static void ARelayWithAnotherKeyIsNeverSentAHello()
        {
            var rig = new Rig();
            rig.Client.Connect(new JoinOptions { Url = "127.0.0.1?key=" + new string('Q', 43), Token = "t" });
            rig.RunUntil(ClientState.Disconnected);
            Equal(Reason.WrongKey, rig.Client.Reason);
            Equal(80 * rig.Client.Stats.DatagramsSent, rig.Client.Stats.BytesSent);
        }

        [Test]
        static void AJoinGivesUpAfterItsTimeoutButNotForOneLongFrame()
        {
            var rig = new Rig();
            rig.Relay.Up.Loss = 1;
            var results = new List<Status>();
            rig.Client.Connect(new JoinOptions { Url = rig.Relay.Url });
            rig.Client.Chat("held", result => results.Add(result.Status));
            rig.Sleep(30);
            rig.Run(8);
            Equal(ClientState.Joining, rig.Client.State);
            rig.Run(2);
            Sequence(rig.States, "Joining None", "Disconnected Unreachable");
            Sequence(results, Status.Failed);
        }

        [Test]
        static void BlocksAndTheProfileGoAheadOfRequestsMadeWhileJoining()
        {
            var rig = new Rig();
            rig.Client.Block("user:troll");
            rig.Client.Connect(new JoinOptions { Url = rig.Relay.Url });
            rig.Client.Chat("early");
            Check(!rig.Client.Whisper(2, "to an id from another session"));
            rig.RunUntil(ClientState.Joined);
            Sequence(rig.Relay.Requests.Select(request => (RequestType)request.Type),
                     RequestType.Block, RequestType.Profile, RequestType.Chat);
        }

        [Test]
        static void EventsArriveOnceAndInOrderBothWaysThroughLossAndReordering()
        {
            for (int seed = 1; seed <= 5; seed++)
            {
                var rig = new Rig(seed: seed);
                foreach (Network way in new[] { rig.Relay.Up, rig.Relay.Down })
                {
                    way.Loss = 0.2;
                    way.Duplication = way.Jitter = 0.1;
                }
                rig.Join();
                string[] lines = Enumerable.Range(0, 300).Select(n => n + new string('あ', n)).ToArray();
                foreach (string line in lines)
                {
                    Check(rig.Client.Chat(line));
                    rig.Relay.SendChat(line);
                }
                rig.RunUntil(() => rig.Chat.Count == 300 && rig.Client.Stats.BacklogBytes == 0);
                Sequence(rig.Chat, lines);
                Sequence(rig.Relay.Requests.Skip(1).Select(r => new Reader(r.Body, 2, r.Body.Length - 2).Text()),
                         lines);
                Sequence(rig.States);
            }
        }

        [Test]
        static void StatsShowTheRoundTripAndTheLoss()
        {
            Rig rig = new Rig { Frame = 0.002 }.Join();
            rig.Relay.Up.Latency = rig.Relay.Down.Latency = 0.15;
            rig.Relay.Up.Loss = 0.2;
            float x = 0;
            rig.EachFrame = () => rig.Client.SetPose(At(x++ % 1000));
            rig.Run(20);
            Near(300, rig.Client.Stats.RoundTrip.TotalMilliseconds, 5);
            Near(0.2, rig.Client.Stats.Loss, 0.1);
        }

        [Test]
        static void ABacklogHasALimit()
        {
            Rig rig = new Rig().Join();
            var results = new List<Status>();
            int taken = 0;
            while (rig.Client.SendMessage(0, new byte[16384], null, r => results.Add(r.Status))) taken++;
            rig.Run(0.1);
            Equal(15, taken);
            Sequence(results, Status.Limit);
        }

        [Test]
        static void AnEventGetsThroughAfter70000PacketsWithoutOne()
        {
            Rig rig = new Rig().Join();
            float x = 0;
            for (int packet = 0; packet < 70000; packet++)
            {
                rig.Relay.Now += 0.034;
                rig.Client.SetPose(At(x++ % 1000));
                rig.Client.Update();
                rig.Relay.Step();
                rig.Relay.Parts.Clear();
            }
            rig.Client.Chat("up");
            rig.Relay.SendChat("down");
            rig.Run(0.1);
            Check(rig.Client.Stats.DatagramsSent > 70000 && rig.Client.Stats.Sessions == 1);
            Equal((byte)RequestType.Chat, rig.Relay.Requests.Last().Type);
            Sequence(rig.Chat, "down");
        }

        [Test]
        static void ShortSilenceRenewsTheSocketAndKeepsTheSession()
        {
            Rig rig = new Rig().Join();
            rig.Relay.Down.Loss = 1;
            rig.Run(2.5);
            Equal(2, rig.Relay.SocketsOpened);
            rig.Relay.Down.Loss = 0;
            rig.Relay.SendPart(PacketPart.Challenge, body => body.U64(0x0807060504030201));
            rig.Run(15);
            Equal("0102030405060708", Hex(rig.Relay.PartsOf(PacketPart.Response).Single().Body));
            Sequence(rig.States);
        }

        [Test]
        static void AnIdleClientCallsMoreOftenOnceTheRelayIsOverdue()
        {
            Rig rig = new Rig().Join();
            rig.Relay.Down.Loss = 1;
            rig.Run(0.7);
            var before = rig.Client.Stats.DatagramsSent;
            rig.Run(0.7);
            Check(rig.Client.Stats.DatagramsSent - before >= 5);
        }

        [Test]
        static void LongSilenceEndsTheSessionAndRejoiningGivesUpInTheEnd()
        {
            Rig rig = new Rig().Join();
            var log = new List<string>();
            rig.Client.OnDespawn += (entity, reason) => log.Add($"{entity.Id} {reason}");
            rig.Relay.Up.Loss = rig.Relay.Down.Loss = 1;
            rig.Client.Chat("unanswered", result => log.Add(result.Status.ToString()));
            rig.Run(9);
            Sequence(rig.States);
            rig.Run(120);
            Sequence(log, "Uncertain", "1 Timeout");
            Sequence(rig.States, "Rejoining Timeout");
            rig.Run(2);
            Equal("Disconnected Timeout", rig.States.Last());
        }

        [Test]
        static void ARestartIsNoticedAndTheRejoinWaitsForFreshCredentials()
        {
            Rig rig = new Rig().Join("old");
            var asked = new List<Reason>();
            rig.Client.OnCredentialsNeeded += asked.Add;
            rig.Client.SetPose(At(3));
            rig.Run(0.5);
            rig.Relay.Restart();
            rig.Relay.Parts.Clear();
            rig.Run(2.2);
            Sequence(asked, Reason.Restarted);
            rig.Run(5);
            Equal(1, rig.Relay.Hellos.Count);

            rig.Client.ProvideCredentials(null, "new");
            rig.Run(0.5);
            Sequence(rig.States, "Rejoining Restarted", "Joined None");
            Equal("new plaza", $"{rig.Relay.Hellos[1][JoinPart.Token]} {rig.Relay.Hellos[1][JoinPart.Room]}");
            Check(rig.Relay.PartsOf(PacketPart.Pose).Any(), "the last pose is sent again");
        }

        [Test]
        static void ItNeverRejoinsUnaskedAfterAFinalOrUnknownReason()
        {
            foreach (Reason reason in new[] { Reason.Kicked, Reason.Banned, Reason.Replaced, (Reason)999 })
            {
                Rig rig = new Rig().Join();
                rig.Relay.SendClose(reason);
                rig.Run(10);
                Sequence(rig.States, $"Disconnected {reason}");
                Equal(1, rig.Relay.Hellos.Count);
            }
        }

        [Test]
        static void AMatchmadeMemberWhoseRoomStaysFullTakesAnother()
        {
            Rig rig = new Rig().Join();
            rig.Relay.SendClose(Reason.Shutdown);
            rig.Relay.Refusal = Reason.Full;
            rig.RunUntil(() => rig.Relay.Hellos.Count == 5);
            Sequence(rig.Relay.Hellos.Select(hello => hello.ContainsKey(JoinPart.Room)),
                     false, true, true, true, false);
            rig.Relay.Refusal = Reason.None;
            rig.RunUntil(ClientState.Joined);
        }

        [Test]
        static void APauseOutlastsTheTimeoutAndResumingOpensANewSocket()
        {
            Rig rig = new Rig().Join();
            rig.Client.Pause();
            rig.Relay.Down.Loss = 1;
            rig.Sleep(50);
            Equal(rig.Relay.Parts.Last().Packet, rig.Relay.PartsOf(PacketPart.Pause).Last().Packet);
            rig.Relay.Down.Loss = 0;
            rig.Client.Resume();
            rig.Run(1);
            Check(rig.Relay.Parts.Last().Packet > rig.Relay.PartsOf(PacketPart.Pause).Last().Packet);
            Equal(2, rig.Relay.SocketsOpened);
            Sequence(rig.States);

            rig.Client.Pause();
            rig.Relay.Down.Loss = 1;
            rig.Sleep(70);
            rig.Relay.Down.Loss = 0;
            rig.Client.Resume();
            rig.Run(1);
            Sequence(rig.States, "Rejoining Timeout", "Joined None");
        }

        [Test]
        static void DataSequencesWrapAndOversizedDataIsRefused()
        {
            Rig rig = new Rig().Join();
            Check(!rig.Client.SendData(0, new byte[1025]));
            Check(!rig.Client.SendData(0, new byte[1], new DataOptions { Radius = float.NaN }));
            int sent = 0;
            rig.EachFrame = () =>
            {
                while (sent < 66000 && rig.Client.SendData(3, Array.Empty<byte>())) sent++;
            };
            rig.RunUntil(() => sent == 66000);
            rig.Run(0.1);
            Check(rig.Relay.PartsOf(PacketPart.SendData).Select(p => (int)BitConverter.ToUInt16(p.Body, 1))
                     .SequenceEqual(Enumerable.Range(0, 66000).Select(n => n % 65536)));
        }
    }
}

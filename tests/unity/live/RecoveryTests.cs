// Bad links, new sockets, restarts and the ends of counters, against the real relay.
using System;
using System.Collections.Generic;
using System.Linq;
using Hiroba.Wire;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class RecoveryTests
    {
        static List<string> StatesOf(Client client)
        {
            var states = new List<string>();
            client.OnState += change => states.Add($"{change.State} {change.Reason}");
            return states;
        }

        [Test]
        static void OnLossyLinksBesideBotsEveryEventArrivesOnceAndInOrderAndPosesConverge()
        {
            var party = new Party();
            Func<int, Client> join = seed => party.Join(new JoinOptions { Name = "C#" }, party.Add(
                new ClientOptions { Transport = new BadTransport(party, seed, 0.2, 0.05), DatagramSize = 512 }));
            Client aki = join(1), ben = join(2);
            Party.Ask("bots", aki.Room.Name, "10");
            party.Until(() => ben.Room.Entities.Count == 12);

            var got = new List<string>();
            ben.OnMessage += message =>
            {
                if (message.From == aki.Room.Self) got.Add(Hex(message.Payload));
            };
            var random = new Random(1);
            var sent = new List<string>();
            party.EachFrame = () =>
            {
                if (sent.Count == 100) return;
                byte[] payload = random.Bytes(sent.Count % 50 == 0 ? 16384 : 200);
                Check(aki.SendMessage(0, payload));
                sent.Add(Hex(payload));
                aki.SetPose(At(sent.Count * 0.1f));
            };
            party.Until(() => got.Count == 100 && IsAt(ben.Pose(aki.Room.Self), 10));
            Check(sent.SequenceEqual(got));
            Equal(2L, aki.Stats.Sessions + ben.Stats.Sessions);
        }

        [Test]
        static void ANewSocketAndAPauseKeepTheSeatAndLoseNoEvent()
        {
            var party = new Party();
            Client aki = party.Join("Aki"), ben = party.Join("Ben");
            List<string> heard = Party.ChatOf(aki), states = StatesOf(aki);
            for (int n = 0; n < 4; n++)
            {
                if (n % 2 == 0) aki.RenewSocket();
                else aki.Pause();
                party.Expect(Status.Ok, done => ben.Chat($"{n}", done));
                aki.Resume();
                party.Expect(Status.Ok, done => aki.React("nods", done));
            }
            Sequence(heard, "Ben: 0", "Ben: 1", "Ben: 2", "Ben: 3");
            Sequence(states);
        }

        [Test]
        static void AfterACrashMembersMeetAgainInTheirPrivateRoom()
        {
            var party = new Party();
            Client aki = party.Join(new JoinOptions { Mode = JoinMode.OpenPrivate, Name = "Aki" });
            Client ben = party.Join(new JoinOptions { Invite = aki.Room.Invite });
            List<string> states = StatesOf(aki);
            aki.SetPose(At(7));
            party.Expect(Status.Ok, done => aki.SetProfile("Akiko", "owl", done));
            Party.Ask("kill");
            Party.Ask("start");
            party.Expect(Status.Uncertain, done => aki.Chat("into the void", done));
            party.Until(() => ben.Stats.Sessions == 2 && ben.Room.Entities.Any(
                entity => entity.Name == "Akiko" && IsAt(entity.LatestPose, 7)) && states.Count == 2);
            Sequence(states, "Rejoining Restarted", "Joined None");
        }

        [Test]
        static void TokensAreCheckedAndARejoinAsksForAFreshOne()
        {
            var party = new Party();
            Func<string, int, string> token = (user, life) => Party.Ask("token", user, $"{life}");
            Equal(Reason.TokenExpired, party.Join(new JoinOptions { Token = token("aki", -600) }).Reason);
            Client aki = party.Join(new JoinOptions { Token = token("aki", 600) });
            Equal("user:aki", aki.Room.Identity);

            var asked = new List<Reason>();
            aki.OnCredentialsNeeded += reason =>
            {
                asked.Add(reason);
                aki.ProvideCredentials(Party.Url, token("akiko", asked.Count == 1 ? -600 : 600));
            };
            Party.Ask("kill");
            Party.Ask("start");
            party.Until(() => aki.Room.Identity == "user:akiko");
            Sequence(asked.Distinct(), Reason.Restarted, Reason.TokenExpired);
        }

        [Test]
        static void ARelayThatStopsSaysSoAndTheClientWaitsForTheNext()
        {
            var party = new Party();
            Client aki = party.Join("Aki");
            List<string> log = StatesOf(aki);
            aki.OnDraining += left => log.Add("draining");
            Party.Ask("drain");
            party.Until(() => aki.State == ClientState.Rejoining);
            Party.Ask("start");
            party.Until(() => aki.State == ClientState.Joined);
            Sequence(log.Distinct(), "draining", "Rejoining Shutdown", "Joined None");
        }

        [Test]
        static void PacketAndRequestNumbersCrossEveryWidthAndThenTheSessionIsRenewed()
        {
            var party = new Party();
            Client aki = party.Join("Aki"), ben = party.Join("Ben");
            List<string> states = StatesOf(aki);
            float x = 0;
            party.EachFrame = () => aki.SetPose(At(x += 0.01f));
            foreach (uint edge in new uint[] { 1 << 16, 1U << 31, Link.LastPacketNumber })
            {
                Link link = aki.Connection.Session.Link;
                link.NextNumber = edge - 3;
                aki.Requests.NextNumber = 2UL * edge - 1;
                party.Until(() => link.NextNumber >= edge && aki.State == ClientState.Joined &&
                                  !aki.Connection.Session.Link.Exhausted);
                party.Expect(Status.Ok, done => aki.React("one", done));
                party.Expect(Status.Ok, done => aki.React("two", done));
                float sent = x;
                party.Until(() => ben.Find(aki.Room.Self)?.LatestPose?.Position.X > sent);
            }
            Sequence(states, "Rejoining Exhausted", "Joined None");
        }

        [Test]
        static void PoseTimesAndTeleportCountsWrap()
        {
            var party = new Party();
            Client ben = party.Join("Ben");
            double offset = 4294967.296 - party.Now - 1.5;
            Client aki = party.Join("Aki", party.Add(new ClientOptions { Clock = () => party.Now + offset }));
            var updates = new List<PoseUpdate>();
            ben.OnPose += updates.Add;
            int jumps = 0;
            while (++jumps <= 10 || party.Now + offset < 4294967.8)
            {
                aki.Teleport(At(jumps));
                party.Until(() => IsAt(ben.Pose(aki.Room.Self), jumps));
                Equal(jumps % 8, updates.Last().Pose.Teleports);
            }
            // A time that was taken to have gone back 49 days would give the greatest age.
            Check(updates.All(update => update.Age.TotalSeconds < 4));
        }
    }
}

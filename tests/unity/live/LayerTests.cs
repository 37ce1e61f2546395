// The components and the sample, on the stand-in engine and against the real relay.
using System.Linq;
using Hiroba.Samples;
using UnityEngine;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class LayerTests
    {
        sealed class Pad : IPlayerInput
        {
            public Vector3 Move { get; set; }
            public bool Run { get; set; }
            public bool Jump { get; set; }
            public bool Grab { get; set; }
        }

        static Party Play()
        {
            var party = new Party();
            party.EachFrame = () => Scene.Frame(party.Now);
            return party;
        }

        static GameObject Connect(string name)
        {
            var root = new GameObject(name);
            HirobaConnection connection = root.AddComponent<HirobaConnection>();
            connection.Url = Party.Url;
            connection.Room = "plaza";
            connection.DisplayName = name;
            return root;
        }

        static T The<T>(GameObject root) => Scene.Under<T>(root).SingleOrDefault();

        static bool Together(Component a, Component b) =>
            (a.transform.position - b.transform.position).sqrMagnitude < 1e-4;

        [Test]
        static void TwoPlayersOfTheSampleSeeEachOtherWalkJumpChatAndCarryTheBall()
        {
            Party party = Play();
            GameObject aki = Connect("Aki"), ben = Connect("Ben");
            aki.AddComponent<CapsuleRoom>();
            ben.AddComponent<CapsuleRoom>();
            party.Until(() => The<RemoteAvatar>(ben) != null && The<SharedObject>(aki).Entity != null);
            RemoteAvatar seen = The<RemoteAvatar>(ben);
            CapsulePlayer player = The<CapsulePlayer>(aki);
            var pad = new Pad { Move = new Vector3(0, 0, 0.25f) };
            player.Controls = pad;
            party.Until(() => seen.State == (byte)Gait.Walk && player.transform.position.z > 0.2);
            pad.Move = Vector3.zero;
            pad.Jump = true;
            party.Until(() => seen.transform.position.y > 0.3);
            pad.Jump = false;
            party.Until(() => seen.State == (byte)Gait.Idle && Together(seen, player));

            The<LocalAvatar>(aki).Teleport(new Vector3(1, 0, 2), new Quaternion(0, 0, 0, 1));
            SharedObject mine = The<SharedObject>(aki), theirs = The<SharedObject>(ben);
            foreach (bool held in new[] { true, false })
            {
                pad.Grab = true;
                Scene.Frame(party.Now);
                pad.Grab = false;
                party.Until(() => mine.IsMine == held && (theirs.Entity?.Parent > 0) == held &&
                                  IsAt(theirs.transform.ToPose(), 1, 1, 2.8f) && Together(mine, theirs));
            }
            theirs.Take();
            party.Until(() => theirs.IsMine);
            theirs.transform.position = new Vector3(5, 0, 5);
            party.Until(() => Together(mine, theirs));

            The<ChatBox>(aki).Say("hello");
            party.Until(() => GUILayout.Drawn.Contains("Aki: hello"));
            Sequence(Locomotion.MakeTable().Check());
            Sequence(Scene.Log);
        }

        [Test]
        static void AvatarsFollowTheirModelIdsAndGoWhenPlayModeEnds()
        {
            Party party = Play();
            GameObject root = Connect("Aki");
            AvatarSpawner spawner = root.AddComponent<AvatarSpawner>();
            spawner.Models = new[] { new AvatarSpawner.Model { Id = "fox", Prefab = new GameObject("Fox") } };
            Client ben = party.Join("Ben");
            ben.SetPose(At(1));
            party.Until(() => Scene.Under<Transform>(root).Any(child => child.name == "Capsule"));
            ben.SetProfile("Ben", "fox");
            party.Until(() => Scene.Under<Transform>(root).Any(child => child.name == "Fox(Clone)"));
            Check(IsAt(The<RemoteAvatar>(root).transform.ToPose(), 1));

            HirobaConnection connection = The<HirobaConnection>(root);
            Scene.Broadcast("OnApplicationPause", true);
            Scene.Broadcast("OnApplicationPause", false);
            party.Expect(Status.Ok, done => connection.Client.Chat("back", done));
            Equal(1L, connection.Client.Stats.Sessions);

            connection.enabled = false;
            Check(The<RemoteAvatar>(root) == null);
            connection.RememberGuest = connection.enabled = true;
            party.Until(() => The<RemoteAvatar>(root) != null);
            string identity = connection.Client.Room.Identity;
            Object.Destroy(root);
            party.Until(() => ben.Room.Entities.Count == 1);

            The<HirobaConnection>(Connect("Aki")).RememberGuest = true;
            party.Until(() => ben.Find(EntityType.Member, identity) != null);
            Sequence(Scene.Log);
        }
    }
}

// What the C# client costs a game each frame, as one member of a full room that bots keep moving.
//
//   FrameCost.exe URL SECONDS
using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Hiroba;

static class FrameCost
{
    const int FramesPerSecond = 60;
    const int WarmUpFrames = 2 * FramesPerSecond;
    const int JoinFrames = 20 * FramesPerSecond;

    static int Main(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (arguments.Length != 2 || !int.TryParse(arguments[1], out int seconds) || seconds < 1)
        {
            Console.Error.WriteLine("usage: FrameCost.exe URL SECONDS");
            return 2;
        }
        using (var client = new Client())
        {
            var game = new Game(client);
            client.Connect(new JoinOptions { Url = arguments[0], Room = "1", Name = "benchmark" });
            for (int frame = 0; frame < JoinFrames && !IsFull(client); frame++) game.Frame();
            long poses = 0;
            client.OnPose += update => poses++;
            for (int frame = 0; frame < WarmUpFrames; frame++) game.Frame();

            poses = 0;
            var frames = new Cost[seconds * FramesPerSecond];
            for (int frame = 0; frame < frames.Length; frame++) frames[frame] = game.Frame();
            if (!IsFull(client))
            {
                Console.Error.WriteLine($"the room is not full: {client.Room.Entities.Count} members, " +
                                        $"{client.State}, {client.Reason.Describe()}");
                return 1;
            }
            Console.WriteLine($"{frames.Length} frames at {FramesPerSecond} a second, " +
                              $"{client.Room.Entities.Count} members, {poses / seconds} poses a second");
            Report("Update()", frames.Select(cost => cost.Update).ToArray());
            Report("with SetPose() and every Pose()", frames.Select(cost => cost.Whole).ToArray());
            Console.WriteLine($"allocated: {frames.Sum(cost => cost.Bytes)} bytes, " +
                              $"in {frames.Count(cost => cost.Bytes > 0)} frames");
            return 0;
        }
    }

    static bool IsFull(Client client) =>
        client.State == ClientState.Joined && client.Room.Entities.Count >= client.Room.Capacity;

    static void Report(string what, double[] milliseconds)
    {
        Array.Sort(milliseconds);
        Console.WriteLine($"{what}: mean {milliseconds.Average():F3} ms, " +
                          $"median {milliseconds[milliseconds.Length / 2]:F3}, " +
                          $"p99 {milliseconds[milliseconds.Length * 99 / 100]:F3}, " +
                          $"max {milliseconds.Last():F3}");
    }

    struct Cost
    {
        public double Update, Whole;  // wall-clock milliseconds, system calls included
        public long Bytes;
    }

    sealed class Game
    {
        readonly Client client;
        readonly Stopwatch clock = Stopwatch.StartNew();
        long frames;

        public Game(Client client)
        {
            this.client = client;
        }

        double Milliseconds => clock.ElapsedTicks * 1000.0 / Stopwatch.Frequency;

        // Sleeps first, as a game waits for its display, so the caches are as cold as they would be.
        public Cost Frame()
        {
            Thread.Sleep((int)Math.Max(0, ++frames * 1000.0 / FramesPerSecond - Milliseconds));
            double turn = Milliseconds / 2000;
            var pose = new EntityPose(new Vec3((float)Math.Cos(turn), 0, (float)Math.Sin(turn)) * 3);

            long allocated = GC.GetAllocatedBytesForCurrentThread();
            double start = Milliseconds;
            client.SetPose(pose);
            double updateStart = Milliseconds;
            client.Update();
            double updateEnd = Milliseconds;
            foreach (Entity entity in client.Room.Entities) client.Pose(entity.Id);
            return new Cost
            {
                Update = updateEnd - updateStart,
                Whole = Milliseconds - start,
                Bytes = GC.GetAllocatedBytesForCurrentThread() - allocated,
            };
        }
    }
}

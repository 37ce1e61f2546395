// A client and a FakeRelay, and the frames that drive them.
using System;
using System.Collections.Generic;

namespace Hiroba.Tests
{
    sealed class Rig
    {
        const double RelayStep = 0.001;

        public Rig(ClientOptions options = null, int seed = 1)
        {
            Relay = new FakeRelay(seed);
            options = options ?? new ClientOptions();
            options.Transport = Relay;
            options.Clock = () => Relay.Now;
            options.Random = new ScriptedRandom(new Random(seed).Bytes(100000));
            Client = new Client(options);
            Client.OnState += change => States.Add($"{change.State} {change.Reason}");
            Client.OnChat += line => Chat.Add(line.Text);
            Client.OnError += Errors.Add;
        }

        public FakeRelay Relay { get; }
        public Client Client { get; }
        public double Frame { get; set; } = 1.0 / 60;
        public List<string> States { get; } = new List<string>();
        public List<string> Chat { get; } = new List<string>();
        public List<Exception> Errors { get; } = new List<Exception>();

        // Called just before each of the client's frames, and about once a millisecond.
        public Action EachFrame { get; set; }
        public Action EachStep { get; set; }

        public Rig Join(string token = null)
        {
            Client.Connect(new JoinOptions { Url = Relay.Url, Name = "Aki", Token = token });
            RunUntil(ClientState.Joined);
            States.Clear();
            return this;
        }

        // Time passes for the relay alone.
        public void Sleep(double seconds)
        {
            int steps = (int)Math.Ceiling(seconds / RelayStep);
            for (int step = 0; step < steps; step++)
            {
                Relay.Now += seconds / steps;
                Relay.Step();
                EachStep?.Invoke();
            }
        }

        public void Run(double seconds)
        {
            for (double end = Relay.Now + seconds; Relay.Now < end;)
            {
                Sleep(Frame);
                EachFrame?.Invoke();
                Client.Update();
            }
        }

        public void RunUntil(ClientState state) => RunUntil(() => Client.State == state);

        public void RunUntil(Func<bool> done)
        {
            for (double end = Relay.Now + 150; !done(); Run(Frame / 2))
            {
                Checks.Check(Relay.Now < end, $"it happens in time ({Client.State} {Client.Reason})");
            }
        }
    }

    // Gives out the bytes that it was made with.
    sealed class ScriptedRandom : System.Security.Cryptography.RandomNumberGenerator
    {
        readonly Queue<byte> bytes;

        public ScriptedRandom(byte[] bytes)
        {
            this.bytes = new Queue<byte>(bytes);
        }

        public override void GetBytes(byte[] data)
        {
            for (int i = 0; i < data.Length; i++) data[i] = bytes.Dequeue();
        }
    }
}

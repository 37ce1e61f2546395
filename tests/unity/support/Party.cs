// Clients on real sockets and the real clock, in one room of the relay that pytest has started.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Hiroba.Tests
{
    sealed class Party
    {
        const double Patience = 60;

        readonly Stopwatch stopwatch = Stopwatch.StartNew();
        readonly List<Client> clients = new List<Client>();
        readonly List<Exception> errors = new List<Exception>();

        public static string Url => Environment.GetEnvironmentVariable("RELAY_URL");

        public double Now => stopwatch.Elapsed.TotalSeconds;
        public Action EachFrame { get; set; }

        // Asks test_live.py to do something to the relay, and returns its answer.
        public static string Ask(params string[] words)
        {
            Console.WriteLine(string.Join("\t", words));
            return Console.ReadLine();
        }

        public Client Add(ClientOptions options = null)
        {
            options = options ?? new ClientOptions();
            options.JoinTimeout = TimeSpan.FromSeconds(Patience);
            var client = new Client(options);
            client.OnError += errors.Add;
            clients.Add(client);
            return client;
        }

        public Client Join(string name, Client client = null) =>
            Join(new JoinOptions { Room = "plaza", Name = name }, client);

        // Returns once it has joined and everyone in its room knows, or it has been refused.
        public Client Join(JoinOptions options, Client client = null)
        {
            client = client ?? Add();
            options.Url = options.Url ?? Url;
            client.Connect(options);
            Until(() => client.State != ClientState.Joining);
            Until(() => client.State != ClientState.Joined ||
                        clients.Where(other => other.State == ClientState.Joined)
                               .Where(other => other.Room.Name == client.Room.Name)
                               .All(other => other.Find(client.Room.Self) != null));
            return client;
        }

        public void Until(Func<bool> done, [CallerLineNumber] int line = 0)
        {
            for (double end = Now + Patience; !done(); Thread.Sleep(8))
            {
                Checks.Check(Now < end, $"what line {line} waits for happens");
                EachFrame?.Invoke();
                foreach (Client client in clients) client.Update();
                Checks.Sequence(errors);
            }
        }

        // Makes a request and waits for its outcome.
        public Result Await(Action<Action<Result>> request)
        {
            Result? outcome = null;
            request(result => outcome = result);
            Until(() => outcome.HasValue);
            return outcome.Value;
        }

        public ulong Expect(Status status, Action<Action<Result>> request)
        {
            Result result = Await(request);
            Checks.Equal(status, result.Status);
            return result.Value;
        }

        public static List<string> ChatOf(Client client)
        {
            var lines = new List<string>();
            client.OnChat += line => lines.Add(
                $"{line.Name}{(line.Whisper ? " whispers" : line.History ? " said" : "")}: {line.Text}");
            return lines;
        }
    }

    // A real socket behind a bad network.
    sealed class BadTransport : ITransport
    {
        readonly UdpTransport udp = new UdpTransport();
        readonly Party party;

        public BadTransport(Party party, int seed, double loss, double jitter)
        {
            this.party = party;
            Up = new Network(seed) { Loss = loss, Jitter = jitter, Duplication = loss / 2 };
            Down = new Network(seed + 1000) { Loss = loss, Jitter = jitter, Duplication = loss / 2 };
        }

        public Network Up { get; }
        public Network Down { get; }

        public void Open(string host, int port) => udp.Open(host, port);
        public void Close() => udp.Close();
        public void Send(byte[] datagram, int size) => Up.Send(datagram.Take(size).ToArray(), party.Now);

        public int Receive(byte[] buffer)
        {
            for (byte[] due; (due = Up.Receive(party.Now)) != null;) udp.Send(due, due.Length);
            for (int size; (size = udp.Receive(buffer)) > 0;) Down.Send(buffer.Take(size).ToArray(), party.Now);
            return Down.Receive(buffer, party.Now);
        }
    }
}

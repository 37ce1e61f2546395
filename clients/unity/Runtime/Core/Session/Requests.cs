// Requests on their way to the relay, and who is waiting for each answer.
using System;
using System.Collections.Generic;
using Hiroba.Wire;

namespace Hiroba.Session
{
    internal sealed class Requests
    {
        const int MaxBacklog = 256 * 1024;
        const int MaxUnanswered = 4096;

        readonly ClientEvents events;
        readonly Writer body = new Writer(Protocol.MaxEventSize);
        readonly Writer whole = new Writer(Protocol.MaxEventSize + 4);

        // An Action<Result> or an Action<RoomPage>, by request number.
        readonly SortedDictionary<ulong, Delegate> waiting = new SortedDictionary<ulong, Delegate>();
        readonly List<byte[]> held = new List<byte[]>();  // made while there is no session
        int heldBytes;
        StreamSender stream;
        RequestType type;
        Delegate done;

        public Requests(ClientEvents events)
        {
            this.events = events;
        }

        // Set only to test large numbers.
        public ulong NextNumber { get; set; } = 1;

        public int Backlog => stream?.Backlog ?? heldBytes;

        public static bool Fits(string name, string avatar) =>
            new Writer(Protocol.MaxEventSize).Var(0).Text(name).Text(avatar).Ok;

        // Starts a request, whose fields the caller writes before Submit() or Refuse().
        public Writer Begin(RequestType requestType, Delegate onDone)
        {
            type = requestType;
            done = onDone;
            body.Reset();
            return body.Var(done == null ? 0 : NextNumber);
        }

        public bool Submit()
        {
            bool crowded = done != null && waiting.Count >= MaxUnanswered;
            if (!body.Ok || Backlog + body.Size > MaxBacklog || crowded) return Refuse(Status.Limit);
            if (done != null) waiting.Add(NextNumber++, done);
            whole.Reset();
            whole.U8((byte)type).Bytes(body.Written);
            if (stream != null)
            {
                stream.Append(whole.Written);
                return true;
            }
            held.Add(whole.Written.ToArray());
            heldBytes += whole.Size;
            return true;
        }

        public bool Refuse(Status status)
        {
            if (done != null) AnswerLater(done, status);
            return false;
        }

        // The session's stream opens with the blocks and the profile, ahead of what was held.
        public void Open(StreamSender sender, IEnumerable<string> blocks, string name, string avatar)
        {
            stream = sender;
            foreach (string identity in blocks)
            {
                Begin(RequestType.Block, null).Text(identity).Bool(true);
                Submit();
            }
            Begin(RequestType.Profile, null).Text(name).Text(avatar);
            Submit();
            foreach (byte[] request in held) stream.Append(request);
            held.Clear();
            heldBytes = 0;
        }

        // Gives up on every request. Those that were in a session may have happened.
        public void Close()
        {
            Status status = stream == null ? Status.Failed : Status.Uncertain;
            foreach (Delegate waiter in waiting.Values) AnswerLater(waiter, status);
            waiting.Clear();
            held.Clear();
            heldBytes = 0;
            stream = null;
        }

        public void HandleResult(ulong number, Result result) => Answer(Take(number), result);

        public void HandleRooms(ulong number, RoomPage page)
        {
            Delegate waiter = Take(number);
            if (waiter is Action<RoomPage> onRooms) events.Raise(onRooms, page);
            else Answer(waiter, new Result { Status = Status.Failed });
        }

        public void AnswerLater(Delegate waiter, Status status) =>
            events.Later(() => Answer(waiter, new Result { Status = status }));

        Delegate Take(ulong number)
        {
            if (waiting.TryGetValue(number, out Delegate waiter)) waiting.Remove(number);
            return waiter;
        }

        void Answer(Delegate waiter, Result result)
        {
            var noRooms = new RoomPage { Status = result.Status, Rooms = Array.Empty<RoomListing>() };
            events.Raise(waiter as Action<Result>, result);
            events.Raise(waiter as Action<RoomPage>, noRooms);
        }
    }
}

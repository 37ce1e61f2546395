// From one Connect() on: which failures are worth another attempt, how soon, and at which room.
using System;
using Hiroba.Wire;

namespace Hiroba.Session
{
    internal sealed class RetryPolicy
    {
        const double FirstBackOff = 0.25;
        const int MaxDoublings = 3;

        // After this many, a member that asked for no room stops waiting for a seat in its last.
        const int TriesForLastRoom = 3;

        readonly JoinRequest request;
        readonly string kindAsked;
        readonly bool anyRoomWillDo;
        int failures;

        public RetryPolicy(JoinRequest request)
        {
            this.request = request;
            kindAsked = request.Kind;
            anyRoomWillDo = string.IsNullOrEmpty(request.Room) &&
                            string.IsNullOrEmpty(request.Invite) &&
                            request.Mode != JoinMode.OpenPrivate;
        }

        public static bool MayRejoinAfter(Reason reason) =>
            reason == Reason.Timeout || reason == Reason.Shutdown || reason == Reason.Restarted ||
            reason == Reason.TooSlow || reason == Reason.Exhausted;

        // Later attempts ask for this room.
        public void HandleWelcome(JoinAnswer welcome)
        {
            request.Kind = welcome.Kind;
            request.Room = welcome.Room;
            request.Invite = welcome.Invite;
            if (request.Mode == JoinMode.OpenPrivate) request.Mode = JoinMode.JoinOrOpen;
        }

        public void HandleSynced() => failures = 0;

        // Whether to go on after being refused while rejoining.
        public bool HandleRefusal(Reason reason, bool canRenewToken)
        {
            switch (reason)
            {
                case Reason.Full:
                    if (failures >= TriesForLastRoom) ForgetLastRoom();
                    return true;
                case Reason.TokenMismatch:  // The game's back end has chosen another room.
                    return ForgetLastRoom();
                case Reason.TokenExpired:
                    return canRenewToken;
                case Reason.NoSuchRoom:  // Whoever may open it is not back yet.
                case Reason.Draining:
                case Reason.Busy:
                case Reason.AddressFull:
                case Reason.TokenNotYetValid:
                    return true;
                default:
                    return false;
            }
        }

        // In seconds, given a random `share` in 0..1: up to 0.25 at first and 1 to 3 in the end.
        // The spread keeps a relay's members from all coming back at one instant.
        public double NextBackOff(double share)
        {
            double spread = FirstBackOff * (1 << Math.Min(failures, MaxDoublings));
            return spread * (failures++ == 0 ? share : share + 0.5);
        }

        bool ForgetLastRoom()
        {
            if (!anyRoomWillDo || request.Room == null) return false;
            request.Kind = kindAsked;
            request.Room = request.Invite = null;
            return true;
        }
    }
}

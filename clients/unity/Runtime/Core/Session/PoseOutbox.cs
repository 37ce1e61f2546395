// The newest pose of each thing that this client moves, until the relay has it.
using System;
using System.Collections.Generic;
using Hiroba.Wire;

namespace Hiroba.Session
{
    internal sealed class PoseOutbox
    {
        sealed class Item
        {
            public readonly Writer Encoded = new Writer(PoseCodec.MaxSize);
            public Entity Object;  // null for the member itself
            public uint CapturedMilliseconds;
            public bool Unsent, Due, AtRest;
            public uint? SentIn;
        }

        readonly Item own = new Item();
        readonly List<Item> items = new List<Item>();
        readonly Writer scratch = new Writer(PoseCodec.MaxSize);
        int first;  // where the next packet starts, so that no item starves

        public PoseOutbox()
        {
            items.Add(own);
        }

        public bool HasDue
        {
            get
            {
                foreach (Item item in items)
                {
                    if (item.Due) return true;
                }
                return false;
            }
        }

        // `entity` is an object, or null for the member itself.
        public void Set(Entity entity, EntityPose pose, ReadOnlySpan<byte> opaque, double captured)
        {
            Item item = Find(entity);
            if (item == null) items.Add(item = new Item { Object = entity });
            scratch.Reset();
            PoseCodec.Write(scratch, pose, opaque);

            // An unchanged pose goes out once more, which tells the others that it has stopped.
            bool unchanged = scratch.Written.SequenceEqual(item.Encoded.Written);
            if (unchanged && (item.Unsent || item.AtRest)) return;
            item.AtRest = unchanged;
            item.Unsent = true;
            item.CapturedMilliseconds = (uint)(long)Math.Round(captured * 1000);
            item.Encoded.Reset();
            item.Encoded.Raw(scratch.Written);
        }

        // The member's pose may have been set before it had an entity.
        public void CopyOwnTo(Entity self)
        {
            var encoded = new Reader(own.Encoded.Buffer, 0, own.Encoded.Size);
            WirePose read = PoseCodec.Read(ref encoded);
            if (encoded.Ok) self.SetLatest(read.Pose, read.Opaque.Rest);
        }

        public void Forget(Entity entity) => items.Remove(Find(entity));

        // The member's pose outlasts a session, and goes out again in the next.
        public void Restart()
        {
            items.RemoveRange(1, items.Count - 1);
            own.Unsent = own.Encoded.Size > 0;
            own.Due = false;
            own.SentIn = null;
        }

        public void HandleTick()
        {
            foreach (Item item in items) item.Due = item.Unsent;
        }

        public void HandleLoss(uint packetNumber)
        {
            foreach (Item item in items) item.Unsent |= item.SentIn == packetNumber;
        }

        // Adds as many of the poses that are due as fit.
        public void Write(Writer packet, uint packetNumber)
        {
            if (own.Due) TryWrite(own, packet, packetNumber);
            for (int left = items.Count; left > 0; left--, first++)
            {
                first %= items.Count;
                if (items[first].Due && !TryWrite(items[first], packet, packetNumber)) return;
            }
        }

        static bool TryWrite(Item item, Writer packet, uint packetNumber)
        {
            PacketPart type = item.Object == null ? PacketPart.Pose : PacketPart.ObjectPose;
            int part = packet.BeginPart((byte)type);
            if (item.Object != null) packet.Var(item.Object.Id).Var(item.Object.Placement);
            packet.U32(item.CapturedMilliseconds).Raw(item.Encoded.Written);
            if (!packet.EndPart(part)) return false;
            item.Due = item.Unsent = false;
            item.SentIn = packetNumber;
            return true;
        }

        Item Find(Entity entity)
        {
            foreach (Item item in items)
            {
                if (item.Object == entity) return item;
            }
            return null;
        }
    }
}

// One end of a sealed session: packet protection, acknowledgements and the two streams. What else
// rides in the packets is its owner's business.
//
//   header u16 | session id u32 | packet number u32 | ciphertext | tag 16
using System;
using Hiroba.Crypto;

namespace Hiroba.Wire
{
    internal sealed class Link
    {
        public const int PrefixSize = 10;
        public const int Overhead = PrefixSize + Aead.TagSize;

        // The most that BeginPacket() writes after the prefix: an Ack and a Credit.
        public const int MaxBareSize = (2 + 5 + 3 + 15) + (2 + 10 + 10);

        // Leaves numbers for the packets that say goodbye.
        public const uint LastPacketNumber = 0xffffff00;

        // The protocol asks for a packet every 500 ms; this leaves room for a frame.
        const double KeepAliveInterval = 0.4;
        const double MaxAckDelay = 60;

        readonly ushort header;
        readonly uint sessionId;
        readonly Aead sendKey, receiveKey;
        ReplayWindow window;
        double newestArrived;
        double lastSent = double.NegativeInfinity;
        double ackOwedSince = double.PositiveInfinity;
        SentPacket open;

        public Link(ushort header, uint sessionId, byte[] sendKey, byte[] receiveKey)
        {
            this.header = header;
            this.sessionId = sessionId;
            this.sendKey = new Aead(sendKey);
            this.receiveKey = new Aead(receiveKey);
        }

        public SentLog Sent { get; } = new SentLog();
        public StreamSender Sender { get; } = new StreamSender();
        public StreamReceiver Receiver { get; } = new StreamReceiver();

        // The number of the packet being written, or of the next. Set only to test their end.
        public uint NextNumber { get; set; }

        // The session must end.
        public bool Exhausted => NextNumber >= LastPacketNumber;

        // Decrypts in place. A datagram that is foreign, replayed or forged changes nothing.
        public bool Open(byte[] datagram, int size, double now, out uint number, out Reader parts)
        {
            var prefix = new Reader(datagram, 0, size);
            bool ours = size >= Overhead && prefix.U16() == header && prefix.U32() == sessionId;
            number = prefix.U32();
            parts = default(Reader);
            if (!ours || !window.IsFresh(number)) return false;
            if (!receiveKey.Open(number, datagram, PrefixSize, size - Overhead)) return false;

            if (window.IsNewest(number)) newestArrived = now;
            window.Insert(number);
            parts = new Reader(datagram, PrefixSize, size - Overhead);
            return true;
        }

        // Pass every part of an opened packet; those that are not the link's are only noted as
        // wanting an acknowledgement. False if the peer broke the protocol.
        public bool HandlePart(PacketPart type, Reader body, double now)
        {
            if (type == PacketPart.Ack) return HandleAck(body, now);
            if (type == PacketPart.Credit)
            {
                ulong received = body.Var(), limit = body.Var();
                return body.Ok && Sender.HandleCredit(received, limit);
            }
            ackOwedSince = Math.Min(ackOwedSince, now);
            if (type != PacketPart.Stream) return true;
            ulong offset = body.Var();
            return body.Ok && Receiver.HandlePiece(offset, body);
        }

        // The number of a packet whose contents should be sent again. The link has seen to its
        // stream bytes. Call until there is none before each packet.
        public bool PollLost(double now, out uint number)
        {
            bool found = Sent.PollLost(now, out SentPacket packet);
            if (found) Sender.HandleLoss(packet.StreamOffset, packet.StreamSize);
            number = packet.Number;
            return found;
        }

        // Whether to send even with nothing to say: to acknowledge or to keep alive.
        // An acknowledgement waits up to `ackDelay` for a packet to ride in.
        public bool WantsToSend(double now, double ackDelay) =>
            now - ackOwedSince >= ackDelay || now - lastSent >= KeepAliveInterval;

        // Starts a datagram of at most `maxSize` bytes with an Ack and a Credit.
        public void BeginPacket(Writer packet, int maxSize, double now)
        {
            packet.Reset(maxSize - Aead.TagSize);
            packet.U16(header).U32(sessionId).U32(NextNumber);
            if (!window.IsEmpty)
            {
                double delay = Math.Clamp(now - newestArrived, 0, MaxAckDelay);
                int ack = packet.BeginPart((byte)PacketPart.Ack);
                packet.Var(window.Largest).Var((ulong)Math.Round(delay / Protocol.FineUnit));
                window.WriteRuns(packet);
                packet.EndPart(ack);
            }
            int credit = packet.BeginPart((byte)PacketPart.Credit);
            packet.Var(Receiver.Received).Var(Receiver.Limit).EndPart(credit);
            open = new SentPacket { Number = NextNumber, SentAt = now };
        }

        // Adds as much of the stream as is ready and fits. Once to a packet.
        public void AddStream(Writer packet)
        {
            ulong offset = Sender.NextOffset;
            // A type, a two-byte length and the offset come first.
            int room = packet.Room - 3 - Writer.VarSize(offset);
            if (!Sender.Ready || room <= 0) return;
            ReadOnlySpan<byte> piece = Sender.PollPiece(room);
            int part = packet.BeginPart((byte)PacketPart.Stream);
            packet.Var(offset).Raw(piece).EndPart(part);
            open.StreamOffset = offset;
            open.StreamSize = piece.Length;
        }

        // Encrypts in place and returns the datagram's size: 0 if the numbers have run out.
        public int FinishPacket(Writer packet)
        {
            if (NextNumber == uint.MaxValue) return 0;
            sendKey.Seal(NextNumber++, packet.Buffer, PrefixSize, packet.Size - PrefixSize);
            Sent.Add(open);
            lastSent = open.SentAt;
            ackOwedSince = double.PositiveInfinity;
            return packet.Size + Aead.TagSize;
        }

        bool HandleAck(Reader body, double now)
        {
            ulong largest = body.Var();
            double delay = body.Var() * Protocol.FineUnit;
            ReplayWindow acked = ReplayWindow.FromRuns((uint)largest, ref body);
            if (!body.Ok || largest >= NextNumber) return false;
            Sent.HandleAck(acked, delay, now);
            return true;
        }
    }
}

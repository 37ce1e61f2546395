"""A client that speaks plain frames, and fails the test on whatever would stop VIRCE's client."""

import socket
import struct
from typing import NamedTuple

from support.relay import PATIENCE

POSITION, AVATAR, ENTRY, EXIT, REACTION, CHAT, NAME = 0, 1, 2, 3, 4, 7, 8


class Frame(NamedTuple):
    flag: int
    user: int
    room: int
    payload: bytes = b""

    def encode(self):
        return struct.pack("<H", self.flag | self.user << 4 | self.room << 9) + self.payload

    @staticmethod
    def decode(datagram):
        header, = struct.unpack_from("<H", datagram)
        return Frame(header & 15, header >> 4 & 31, header >> 9, datagram[2:])


def position(x=0.0, y=0.0, z=0.0, angles=(0, 0, 0)):
    return struct.pack("<6f", x, y, z, *angles)


def chat(text, message_id=1):
    return struct.pack("<I", message_id) + text.encode()


class PlainClient:
    """Its socket is connected, so it hears only from the address that it asked."""

    def __init__(self, relay, host=None, source=None):
        host = host or relay.host
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                                    socket.SOCK_DGRAM)
        if source:
            self.socket.bind((source, 0))
        self.socket.connect((host, relay.port))
        self.user = self.room = 0
        self._heard_of = set()

    def frame(self, flag, payload=b""):
        """A frame with this client's ids."""
        return Frame(flag, self.user, self.room, payload)

    def send(self, flag, payload=b""):
        self.socket.send(self.frame(flag, payload).encode())

    def ask_to_enter(self, room=0, user=0, kind=0, model=""):
        self.socket.send(Frame(ENTRY, user, room, bytes([kind]) + model.encode()).encode())

    def enter(self, **entry):
        self.ask_to_enter(**entry)
        return self.take_answer()

    def take_answer(self):
        answer = self.receive()
        assert (answer.flag, answer.payload) == (ENTRY, b"")
        self.user, self.room = answer.user, answer.room
        return self

    def walk_in(self, room, user):
        self.user, self.room = user, room
        self.send(POSITION, position())
        return self

    def receive(self, timeout=PATIENCE):
        self.socket.settimeout(timeout)
        frame = Frame.decode(self.socket.recv(2048))
        assert frame.flag in (POSITION, AVATAR, ENTRY, EXIT, REACTION, CHAT, NAME)
        assert frame.flag != POSITION or len(frame.payload) == 24
        assert frame.flag != CHAT or len(frame.payload) >= 4
        assert frame.flag != AVATAR or frame.user not in self._heard_of
        self._heard_of.add(frame.user)
        return frame

    def receive_until(self, wanted):
        """Returns the frames that came before that one."""
        return list(iter(self.receive, wanted))

    def waiting(self):
        """The frames that have already arrived."""
        frames = []
        try:
            while True:
                frames.append(self.receive(timeout=0))
        except BlockingIOError:
            return frames

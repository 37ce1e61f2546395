import math
import select
import socket
import struct
import sys
import time

host = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1"
port = int(sys.argv[2]) if len(sys.argv) > 2 else 5000
relay = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
relay.settimeout(5)
relay.connect((host, port))

POSITION, ENTRY, EXIT, CHAT, NAME = 0, 2, 3, 7, 8  # a header is flag | user << 4 | room << 9
relay.send(struct.pack("<H", ENTRY))  # room 0 asks for a seat in any lobby
me = struct.unpack("<H", relay.recv(1200))[0] & ~15
print(f"I am user {me >> 4 & 31} in room {me >> 9}")
relay.send(struct.pack("<H", me | NAME) + b"Python")
for tick in range(150):  # five seconds round a circle
    x, z, yaw = 3 * math.cos(tick / 24), 3 * math.sin(tick / 24), -math.degrees(tick / 24)
    relay.send(struct.pack("<H6f", me | POSITION, x, 0, z, 0, yaw, 0))
    if tick % 60 == 0:
        relay.send(struct.pack("<HI", me | CHAT, tick) + b"Hello!")
    time.sleep(1 / 30)
    while select.select([relay], [], [], 0)[0]:
        frame = relay.recv(1200)
        header = int.from_bytes(frame[:2], "little")
        if header & 15 == CHAT:
            print(f"user {header >> 4 & 31} says {frame[6:].decode()!r}")
relay.send(struct.pack("<H", me | EXIT))

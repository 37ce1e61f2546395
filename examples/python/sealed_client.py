#!/usr/bin/python3
"""Joins a relay with a sealed session, walks a circle, chats, and prints what it hears."""

import argparse
import math
import sys
from pathlib import Path

from hiroba_client import Client, mint_token
from hiroba_session import Ended
from hiroba_wire import Pose


def report(client: Client) -> None:
    for event in client.events:
        if event["event"] == "spawn" and event["entity"] != client.session.entity:
            print(f"{event['name']!r} is here")
        elif event["event"] == "chat":
            print(f"{event['name']!r} says {event['text']!r}")
    client.events.clear()


def walk(client: Client, seconds: float) -> None:
    rate = client.session.tick_rate
    for tick in range(round(seconds * rate)):
        angle = tick / rate / 2
        position = (-3 * math.cos(angle), 0, 3 * math.sin(angle))
        client.move(Pose(position, (0, math.sin(angle / 2), 0, math.cos(angle / 2)), state=1))
        client.run(1 / rate)
        report(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="hiroba://HOST:PORT/?key=KEY, as the relay prints it")
    parser.add_argument("--name", default="Python")
    parser.add_argument("--room", default="", help="by default, any lobby")
    parser.add_argument("--seconds", type=float, default=10, help="how long to stay (10)")
    identity = parser.add_mutually_exclusive_group()
    identity.add_argument("--token", default="", help="by default, it joins as a guest")
    identity.add_argument("--secret-file", type=Path, help="mint a token with the secret in it")
    options = parser.parse_args()
    try:
        token = options.token
        if options.secret_file:
            token = mint_token(options.url, options.secret_file.read_text().strip(), options.name)
        with Client(options.url, options.name, token=token, room=options.room) as client:
            print(f"joined room {client.session.room} as {client.session.identity}")
            client.session.chat("Hello from Python")
            walk(client, options.seconds)
    except (Ended, OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()

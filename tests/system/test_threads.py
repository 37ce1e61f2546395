"""The relay's threads share nothing unguarded: ThreadSanitizer watches while all of them work."""

import itertools
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from load import GUARD, await_members
from support.relay import ROOT, wait_until

from hiroba_client import Client
from hiroba_session import Ended

PROGRAM = ROOT / "build/tsan/bin/hiroba"
SECONDS = 30
WORKERS = 4


def config(turn, script):
    """Each differs from the one before in the log, the limits, the keys and a kind."""
    return f"""
        log.level = "{("info", "debug")[turn % 2]}"
        limits.chat_bytes = {1000 + turn % 20}
        [auth]
        allow_guests = true
        allow_plain = true
        token_secret = "{turn:032}"
        [rooms.lobby]
        script = "{script}"
        capacity = 29
        chat_history = {turn % 20}
    """


def replace(path, text):
    """So that a reload on another thread never reads half a file."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


class Operator:
    """Its chores each do one round of work."""

    def __init__(self, relay, script):
        self.relay, self.script = relay, script
        self.calls = []

    def call(self, method, path, body=None, or_else=()):
        status, answer = self.relay.api(method, path, body)
        self.calls.append((path.rpartition("/")[2], status))
        assert status < 300 or status in or_else, (method, path, answer)
        return answer

    def look(self, _turn):
        for path in ("/status", "/rooms", "/rooms/1", "/members", "/members?room=2", "/sanctions"):
            self.call("GET", path)
        for path in ("/metrics", "/healthz", "/readyz"):
            assert self.relay.request("GET", path)[0] == 200

    def reload(self, turn):
        replace(self.relay.config_file, config(turn, self.script))
        replace(self.script, GUARD.read_text() + f"-- {turn // 4}\n")
        if turn % 2:
            self.relay.signal(signal.SIGHUP)
        else:
            self.call("POST", "/reload")
        time.sleep(0.3)

    def moderate(self, turn):
        room = f"visited-{turn}"
        self.call("POST", "/rooms", {"name": room})
        with Client(self.relay.url, "visitor", patience=30, room=room) as visitor:
            assert visitor.wait(lambda: visitor.session.synced, 30)
            identity = visitor.session.identity
            member = "/members/" + quote(identity)
            self.call("GET", member)
            self.call("POST", "/announcements", {"text": "hello"})
            # While a reload replaces the script, the guard is away for a moment.
            self.call("POST", "/rooms/1/actions", {"actor": "guard", "action": "alarm",
                                                   "priority": 50 + turn}, or_else=(404, 409))
            self.call("POST", member + "/go-to", {"room": "1"})
            mute = self.call("POST", "/sanctions", {"type": "mute", "identity": identity})
            self.call("DELETE", f"/sanctions/{mute['id']}")
            self.call(*[("POST", member + "/kick"), ("DELETE", f"/rooms/{room}"),
                        ("POST", "/sanctions", {"type": "ban", "identity": identity})][turn % 3])
            with pytest.raises(Ended, match=["kicked", "room_closed", "banned"][turn % 3]):
                visitor.run(30)


def repeat(chore, deadline):
    for turn in itertools.count(1):
        chore(turn)
        time.sleep(0.05)
        if time.monotonic() > deadline:
            return turn


@pytest.mark.tsan
def test_workers_admin_calls_and_reloads_do_not_race(start_relay, start_bots, figures, tmp_path):
    assert PROGRAM.exists(), "run ./dev build tsan first"
    assert b"__tsan_init" in PROGRAM.read_bytes()
    script = shutil.copyfile(GUARD, tmp_path / GUARD.name)
    symbolizer = shutil.which("llvm-symbolizer") or shutil.which("addr2line")
    options = f"log_path={tmp_path}/tsan external_symbolizer_path={symbolizer}"
    relay = start_relay(program=PROGRAM, workers=WORKERS, config=config(0, script),
                        env={"TSAN_OPTIONS": options})
    steady = start_bots(relay.url, WORKERS, 4, "--shared")
    await_members(relay, steady.count)
    fleets = [steady,
              start_bots(relay.url, 4, 3, "--churn", 5, "--visitors", 5, "--first-room", 20),
              start_bots(relay.url, 4, 3, "--churn", 5, "--plain", "--first-room", 100)]
    wait_until(lambda: all(relay.metric("hiroba_worker_members", worker=worker)
                           for worker in range(WORKERS)), what="members on every worker")

    operator = Operator(relay, script)
    deadline = time.monotonic() + SECONDS
    with ThreadPoolExecutor() as pool:
        chores = [operator.look, operator.reload, operator.moderate]
        rounds = list(pool.map(repeat, chores, itertools.repeat(deadline)))
    joins, reloads = relay.metric("hiroba_joins_total"), len(relay.log("reloaded"))
    for bots in fleets[1:]:
        bots.finish()
    operator.call("POST", "/drain", {"grace_seconds": 1})  # with members still in
    code = relay.wait()

    reports = "".join(path.read_text() for path in tmp_path.glob("tsan.*"))
    figures(races=reports.count("WARNING: ThreadSanitizer"), joins=joins, reloads=reloads,
            admin_calls=len(operator.calls))
    assert not reports, reports
    assert code == 0
    assert ("actions", 202) in operator.calls
    assert min(*rounds, reloads) >= 3

"""A relay that dies without a word gets its members back."""

import time

from load import await_members

ROOMS, MEMBERS = 40, 25
MAX_SECONDS = 5


def test_1000_bots_are_back_within_5_seconds_of_a_kill_and_a_restart(relay, start_bots, figures):
    bots = start_bots(relay.url, ROOMS, MEMBERS)
    await_members(relay, bots.count)
    time.sleep(2)  # until they all walk

    killed = time.monotonic()
    relay.kill()
    relay.start()
    down = time.monotonic() - killed
    await_members(relay, bots.count)
    back = time.monotonic() - killed
    rooms = relay.metric("hiroba_rooms")

    time.sleep(1)  # for the last of them to get the room's state
    report = bots.finish()
    figures(down_seconds=down, all_back_seconds=back, rejoins=report["rejoins"]["count"],
            rejoin_ms=report["rejoins"]["time_ms"], bottlenecks=report["bots"]["bottlenecks"])
    assert report["rejoins"]["count"] == bots.count
    assert rooms == ROOMS
    assert back <= MAX_SECONDS

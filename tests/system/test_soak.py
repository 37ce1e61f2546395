"""Members, rooms and NPCs come and go for a long time, and leave nothing behind."""

import os
import statistics
import time

import pytest
from load import GUARD, memory_kib
from support.relay import wait_until

SAMPLES = 40
MAX_GROWTH_KIB = 512
# The gauges that describe the relay and not what it holds. Any other must come back to zero.
STANDING = ("hiroba_members_limit", "hiroba_rooms_limit", "hiroba_tick_period_seconds",
            "hiroba_build_info", "hiroba_ready", "hiroba_config_last_reload_successful", "process_")


def held(relay):
    """The gauges that are not zero."""
    lines = (line.split() for line in relay.request("GET", "/metrics")[1].splitlines())
    gauges = {line[2] for line in lines if line[:2] == ["#", "TYPE"] and line[3] == "gauge"}
    return {series: value for series, value in relay.metrics().items()
            if value and series.partition("{")[0] in gauges and not series.startswith(STANDING)}


def open_files(relay):
    return len(os.listdir(f"/proc/{relay.process.pid}/fd"))


@pytest.mark.soak
def test_a_soak_ends_with_flat_memory_and_every_gauge_at_zero(
        start_relay, start_bots, figures, request):
    seconds = 60 * request.config.getoption("--soak-minutes")
    relay = start_relay(settings={"rooms.lobby.script": GUARD, "rooms.lobby.capacity": 29})
    files = open_files(relay)
    fleets = [
        start_bots(relay.url, 4, 4, "--churn", 10, "--shared", "--visitors", 2),
        start_bots(relay.url, 2, 3, "--churn", 10, "--private", "--first-room", 50),
        start_bots(relay.url, 2, 3, "--churn", 10, "--plain", "--first-room", 100),
    ]

    memory, seen = [], set()
    for sample in range(1, SAMPLES + 1):
        time.sleep(seconds / SAMPLES)
        assert all(bots.process.poll() is None for bots in fleets)
        memory.append(memory_kib(relay))
        seen |= (now := held(relay)).keys()
        if sample % 4 == 0:
            figures(minute=sample * seconds / SAMPLES / 60, memory_kib=memory[-1],
                    rooms=now.get("hiroba_rooms", 0), npcs=now.get("hiroba_npcs", 0))
    reports = [bots.finish() for bots in fleets]

    # The first quarter is left out: there the allocator and the caches reach their size.
    quarter = SAMPLES // 4
    growth = statistics.median(memory[-quarter:]) - statistics.median(memory[quarter:2 * quarter])
    figures(growth_kib=growth, joins=relay.metric("hiroba_joins_total"),
            cpu_percent=100 * relay.metric("process_cpu_seconds_total") / seconds,
            delivery_percent=[report["poses"]["delivery_percent"] for report in reports],
            log_bytes=len(relay.log_text()))
    assert seen >= {"hiroba_rooms", "hiroba_npcs", "hiroba_objects",
                    'hiroba_members{dialect="plain"}', 'hiroba_members{dialect="sealed"}'}
    try:
        wait_until(lambda: not held(relay) and open_files(relay) <= files, timeout=120)
    finally:
        figures(open_files=[files, open_files(relay)], gauges_above_zero=held(relay),
                final_memory_kib=memory_kib(relay))
    assert relay.metric("hiroba_leaves_total") == relay.metric("hiroba_joins_total")
    assert relay.metric("hiroba_script_faults_total") == 0
    assert growth <= MAX_GROWTH_KIB

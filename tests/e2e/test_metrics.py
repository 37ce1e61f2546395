"""What /metrics says, and that the manual and Prometheus agree with it."""

import re
import subprocess

from support.plain import CHAT, chat
from support.relay import ROOT, wait_until

MANUAL = (ROOT / "docs/metrics.md").read_text(encoding="utf-8")


def test_promtool_finds_no_fault(relay):
    check = subprocess.run(["promtool", "check", "metrics"], capture_output=True, text=True,
                           input=relay.request("GET", "/metrics")[1])
    assert (check.returncode, check.stdout + check.stderr) == (0, "")


def test_the_manual_lists_every_metric_with_its_type_and_labels_and_every_drop_reason(relay):
    text = relay.request("GET", "/metrics")[1]

    def labels(name):
        return re.findall(r'(\w+)="', "".join(re.findall(rf"^{name}{{.*", text, re.M)[:1]))

    served = {name: (kind, labels(name)) for name, kind in re.findall(r"# TYPE (\S+) (\S+)", text)}
    rows = re.findall(r"^\| `(\w+)` \| (gauge|counter|histogram) \|(.*?)\|", MANUAL, re.M)
    assert served == {name: (kind, re.findall(r"\w+", cell)) for name, kind, cell in rows}
    for reason in re.findall(r'hiroba_drops_total{reason="(\w+)"', text):
        assert f"`{reason}`" in MANUAL


def test_members_traffic_drops_and_ticks_are_counted_and_add_no_series(relay, plain, guest):
    before = relay.metrics()
    aiko, ren = guest(relay, "Aiko", room="5"), plain(relay).enter(room=5)
    ren.send(CHAT, chat("hello"))
    ren.socket.send(b"x")
    aiko.wait_for("chat", text="hello")

    relay.wait_for_metric("hiroba_drops_total", 1, reason="too_short")
    for dialect in ["plain", "sealed"]:
        relay.wait_for_metric("hiroba_members", 1, dialect=dialect)
        relay.wait_for_metric("hiroba_joins_total", 1, dialect=dialect)
    relay.wait_for_metric("hiroba_worker_members", 2)
    relay.wait_for_metric("hiroba_rooms", 1)
    aiko.leave()
    relay.wait_for_metric("hiroba_leaves_total", 1, reason="left")
    wait_until(lambda: relay.metric("hiroba_ticks_total") > 0)

    after = relay.metrics()
    assert after.keys() == before.keys()
    for name in ["hiroba_sent_bytes_total", "hiroba_received_datagrams_total",
                 "hiroba_tick_duration_seconds_sum", "process_cpu_seconds_total"]:
        assert after[name] > before[name]
    buckets = [value for name, value in after.items() if "lateness_seconds_bucket" in name]
    assert buckets == sorted(buckets)
    assert buckets[-1] == after["hiroba_tick_lateness_seconds_count"] > 0


def test_bucket_bounds_are_written_as_round_numbers(relay):
    bounds = re.findall(r'duration_seconds_bucket{le="(.*?)"', relay.request("GET", "/metrics")[1])
    assert (float(bounds[0]), bounds[-2:]) == (25e-6, ["0.1", "+Inf"])
    assert max(map(len, bounds)) <= 8

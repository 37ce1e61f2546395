"""What the tests under load share: bots in the background, and a look at the relay's process."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path

from support.relay import BIN, ROOT, wait_until

GUARD = ROOT / "examples/npcs/guard.lua"


class Bots:
    """A run of hiroba-load that goes on until `finish`."""

    def __init__(self, url, rooms, members, *flags):
        self.count = rooms * members
        self.output = tempfile.TemporaryFile()
        command = [BIN / "hiroba-load", url, "--rooms", rooms, "--members", members,
                   "--duration", 0, "--json", "--quiet", *flags]
        self.process = subprocess.Popen(list(map(str, command)), stdout=self.output)

    def finish(self):
        """The report, which must have passed."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)
        self.output.seek(0)
        report = json.load(self.output)
        assert report["passed"], report
        return report

    def close(self):
        self.process.kill()
        self.process.wait()
        self.output.close()


def await_members(relay, count):
    wait_until(lambda: relay.metric("hiroba_members") >= count, what=f"{count} members")


def memory_kib(relay, field="RssAnon"):
    """By default without the program's own pages, whose eviction would hide growth."""
    status = Path(f"/proc/{relay.process.pid}/status").read_text()
    return int(status.partition(field + ":")[2].split()[0])

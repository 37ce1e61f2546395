"""Reads a running relay from outside: its CPU time, its memory and its metrics."""

import math
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    at: float
    cpu_seconds: float
    resident_kib: int
    own_kib: int  # Without the program's pages, whose eviction would hide growth.
    metrics: dict[str, float]


def read(pid: int, metrics_url: str | None) -> Reading:
    metrics = scrape(metrics_url) if metrics_url else {}
    # What clock_getcpuclockid() gives: user plus system time of all the process's threads.
    cpu_seconds = time.clock_gettime(~pid << 3 | 2)
    status = Path(f"/proc/{pid}/status").read_text()
    resident, own = (int(status.split(field)[1].split()[0]) for field in ("VmRSS:", "RssAnon:"))
    return Reading(time.monotonic(), cpu_seconds, resident, own, metrics)


def scrape(url: str) -> dict[str, float]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=10) as response:
        lines = response.read().decode().splitlines()
    samples = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
    return {name: float(value) for name, value in samples}


def growth(before: Reading, after: Reading, prefix: str) -> dict[str, float]:
    """How much each sample whose name starts so has grown."""
    return {
        name: value - before.metrics.get(name, 0)
        for name, value in after.metrics.items()
        if name.startswith(prefix)
    }


def bucket_of_quantile(buckets: dict[str, float], quantile: float) -> float:
    """The upper bound of the histogram bucket that holds the quantile."""
    counts = sorted((float(name.split('le="')[1].split('"')[0]), n) for name, n in buckets.items())
    return next((bound for bound, n in counts if n >= quantile * counts[-1][1]), math.inf)

"""A real Prometheus scrapes a relay under load, and answers the dashboard and the alerts."""

import json
import re
import shutil
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
import yaml
from support.relay import BIN, ROOT, wait_until

from hiroba_client import Client
from hiroba_session import Ended

DEPLOY = ROOT / "deploy"
# Leaves `A > 0.01` as `A > bool 0.01`, which has a value whether or not the alert would fire.
COMPARISON = re.compile(r"\s(>=?|==)\s")


class Prometheus:
    """It has the project's config and rules, but scrapes `target`, and more often."""

    def __init__(self, folder, target):
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
        shutil.copytree(DEPLOY / "prometheus", folder)
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                ["prometheus", f"--config.file={folder}/prometheus.yml", "--log.format=logfmt",
                 f"--storage.tsdb.path={folder}/data", "--web.listen-address=127.0.0.1:0"],
                stderr=log)
        self.log = folder / "log"

    def wait_until_ready(self):
        wait_until(lambda: "Server is ready" in self.log.read_text())
        self.port = int(re.search(r'"Listening on" address=\S+:(\d+)', self.log.read_text())[1])

    def get(self, route, **parameters):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("GET", f"/api/v1/{route}?{urlencode(parameters)}")
        with connection.getresponse() as response:
            answer = json.load(response)
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def values(self, query):
        return [sample["value"][1] for sample in self.get("query", query=query)["result"]]


@pytest.fixture
def prometheus(relay, tmp_path):
    bots = subprocess.Popen([BIN / "hiroba-load", relay.url, "--rooms=2", "--members=10",
                             "--duration=120", "--quiet"], stdout=subprocess.DEVNULL)
    prometheus = Prometheus(tmp_path / "prometheus", f"127.0.0.1:{relay.http_port}")
    try:
        prometheus.wait_until_ready()
        wait_until(lambda: prometheus.values("sum(hiroba_members)") == ["20"], timeout=60)
        yield prometheus
    finally:
        for process in [bots, prometheus.process]:
            process.terminate()
            process.wait()


def dashboard_queries():
    dashboard = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
    return [target["expr"].replace("$instance", ".+").replace("$__rate_interval", "1m")
            for panel in dashboard["panels"] for target in panel["targets"]]


def alert_queries():
    """Each side of an `or` by itself, since one would hide a misspelling in the other."""
    group, = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    return [COMPARISON.sub(r" \1 bool ", part)
            for rule in group["rules"] for part in rule["expr"].split(" or ")]


def test_every_query_of_the_dashboard_and_the_alerts_has_an_answer(relay, prometheus, plain):
    # Some panels show only the reasons that have occurred: cause a leave, a refusal and a drop.
    Client(relay.url, "visitor").leave()
    with pytest.raises(Ended):
        Client(relay.url, "lost", kind="no-such-kind")
    plain(relay).socket.send(b"?")
    for counter in ["leaves", "refusals", "drops"]:
        wait_until(lambda: prometheus.values(f"rate(hiroba_{counter}_total[1m]) > 0"))

    for query in dashboard_queries() + alert_queries():
        values = prometheus.values(query)
        assert values and "NaN" not in values, query

    rules = prometheus.get("rules")["groups"][0]["rules"]
    assert {(rule["health"], rule["state"] == "firing") for rule in rules} == {("ok", False)}

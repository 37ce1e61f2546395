"""The Prometheus config and its alert rules, by promtool."""

import subprocess
from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[2] / "deploy/prometheus"


def test_the_config_is_valid_and_alerts_fire_when_they_should():
    subprocess.run(["promtool", "check", "config", FOLDER / "prometheus.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", FOLDER / "alerts_test.yml"], check=True)


def test_every_alert_has_a_test():
    group, = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    tests = yaml.safe_load((FOLDER / "alerts_test.yml").read_text())["tests"]
    tested = {case["alertname"] for test in tests for case in test["alert_rule_test"]}
    assert tested == {rule["alert"] for rule in group["rules"]}

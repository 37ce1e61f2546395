"""What the back end asks of Kubernetes and of the relays."""

import http.client
import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KEY_ANNOTATION = "agones.dev/sdk-public-key"
RETIRED_LABEL = "hiroba/retired"
# A relay goes from Allocated back to Ready when it has been empty for a while.
SERVING_STATES = {"Allocated", "RequestReady", "Ready", "Reserved"}


class Unavailable(Exception):
    """There is no answer now, though there may be one later."""


@dataclass(frozen=True)
class Relay:
    name: str
    url: str
    key: str
    pod_address: str | None


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def to_relay(name: str, metadata: Any, status: Any) -> Relay:
    """A GameServer's status and an allocation's have these fields in common."""
    key = metadata.get("annotations", {}).get(KEY_ANNOTATION)
    if not key:
        raise Unavailable(f"{name} has not published its key")
    url = f"hiroba://{bracketed(status['address'])}:{status['ports'][0]['port']}/?key={key}"
    pod = [entry["address"] for entry in status.get("addresses") or [] if entry["type"] == "PodIP"]
    return Relay(name, url, key, pod[0] if pod else None)


class Fleet:
    def __init__(self, api: str, service_account: Path | None, namespace: str, allocation: object,
                 admin_port: int, admin_token: str) -> None:
        self._api = api.rstrip("/")
        self._service_account = service_account
        self._namespace = namespace
        self._allocation = allocation
        self._admin_port = admin_port
        self._admin_token = admin_token
        tls = ssl.create_default_context(
            cafile=service_account / "ca.crt" if service_account else None)
        # Everything asked is inside the cluster, so no proxy applies.
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))

    def allocate(self) -> Relay:
        """Takes one from some relay's counter of rooms."""
        answer = self._kubernetes("allocation.agones.dev", "gameserverallocations",
                                  self._allocation)
        if answer is None:
            raise Unavailable("the cluster has no Agones")
        status = answer["status"]
        if status["state"] != "Allocated":
            raise Unavailable(f"the allocation is {status['state']}")
        return to_relay(status["gameServerName"], status["metadata"], status)

    def find(self, name: str) -> Relay | None:
        """That relay, unless it is gone or takes no more joins."""
        server = self._kubernetes("agones.dev", f"gameservers/{name}")
        if server is None:
            return None
        metadata, status = server["metadata"], server["status"]
        draining = (metadata.get("deletionTimestamp")
                    or metadata.get("labels", {}).get(RETIRED_LABEL) == "true"
                    or status["counters"]["rooms"]["capacity"] == 0)
        if draining or status["state"] not in SERVING_STATES:
            return None
        return to_relay(name, metadata, status)

    def may_have_room(self, relay: Relay, room: str) -> bool:
        """False only on the relay's own word: to move a room that is open would split it."""
        if relay.pod_address is None:
            return True
        url = (f"http://{bracketed(relay.pod_address)}:{self._admin_port}"
               f"/api/v1/rooms/{urllib.parse.quote(room, safe='')}")
        try:
            return self._ask(url, self._admin_token) is not None
        except Unavailable:
            return True

    def _kubernetes(self, group: str, resource: str, body: object = None) -> Any:
        # Read each time, because Kubernetes renews it.
        token = (self._service_account / "token").read_text() if self._service_account else ""
        url = f"{self._api}/apis/{group}/v1/namespaces/{self._namespace}/{resource}"
        return self._ask(url, token.strip(), body)

    def _ask(self, url: str, token: str, body: object = None) -> Any:
        """The answer to a GET, or to a POST of `body`. None stands for 404."""
        request = urllib.request.Request(url, None if body is None else json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if token:
            request.add_header("Authorization", f"Bearer {token}")
        try:
            with self._opener.open(request, timeout=10) as response:
                return json.load(response)
        except (OSError, ValueError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code == 404:
                return None
            raise Unavailable(f"{url}: {error}") from error

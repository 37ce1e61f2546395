"""The HTTP server under clients that are slow, idle or wrong."""

import contextlib
import http.client
import json
import socket

import pytest

from support.plain import POSITION, position
from support.relay import PATIENCE, run_hiroba

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"


def connect(relay):
    return socket.create_connection((relay.http_host, relay.http_port), PATIENCE)


def exchange(relay, request):
    """All that comes back until the relay closes the connection."""
    with connect(relay) as client:
        client.sendall(request)
        return b"".join(iter(lambda: client.recv(65536), b""))


@pytest.mark.parametrize("habit", [
    b"", b"GET /healthz HT", b"POST /api/v1/rooms HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", HEALTH,
], ids=["silent", "half-a-header", "half-a-body", "kept-alive"])
def test_more_idle_clients_than_the_limit_stall_neither_health_nor_a_tick(relay, plain, habit):
    with contextlib.ExitStack() as stack:
        idle = []
        for _ in range(400):
            idle.append(stack.enter_context(connect(relay)))
            idle[-1].sendall(habit)
        assert relay.request("GET", "/healthz") == (200, "ok\n")

        aiko, ren = plain(relay).enter(), plain(relay).enter()
        aiko.send(POSITION, position(1, 2, 3))
        ren.receive_until(aiko.frame(POSITION, position(1, 2, 3)))

        # The oldest made way, well before its time-out, and the newest is still there.
        idle[0].settimeout(10)
        with contextlib.suppress(ConnectionResetError):
            while idle[0].recv(4096):
                pass
        if habit != HEALTH:
            idle[-1].setblocking(False)
            pytest.raises(BlockingIOError, idle[-1].recv, 1)


def test_a_client_that_asks_and_never_reads_holds_up_only_itself(relay):
    with connect(relay) as deaf:
        deaf.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 1000)
        for _ in range(20):
            assert relay.request("GET", "/healthz")[0] == 200


@pytest.mark.parametrize("request_bytes, status", [
    (b"GET / HTTP/1.1\r\nX: " + b"x" * 20_000 + b"\r\n\r\n", 431),
    (b"GET / HTTP/1.1\r\n" + b"X: y\r\n" * 20_000 + b"\r\n", 431),
    (b"POST / HTTP/1.1\r\nContent-Length: 70000\r\n\r\n" + bytes(70_000), 413),
    (b"POST / HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n", 413),
    (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
     + (b"1000\r\n" + bytes(4096) + b"\r\n") * 20, 413),
    (b"\x16\x03\x01 not HTTP\r\n\r\n", 400),
    (b"GET http://example/ HTTP/1.0\r\n\r\n", 400),
    (b"GET /console/../../etc/passwd HTTP/1.0\r\n\r\n", 404),
    (b"POST /metrics HTTP/1.0\r\n\r\n", 405),
], ids=["long-header", "many-headers", "long-body", "huge-length", "many-chunks", "not-http",
        "not-a-path", "not-a-page", "wrong-method"])
def test_a_bad_request_gets_an_error_in_json(relay, request_bytes, status):
    head, _, body = exchange(relay, request_bytes).partition(b"\r\n\r\n")
    assert int(head.split()[1]) == status
    assert json.loads(body)["error"]["message"]


def test_pipelined_requests_are_answered_in_order_and_head_has_no_body(relay):
    answers = exchange(relay, HEALTH + b"HEAD /metrics HTTP/1.1\r\n\r\nGET /x HTTP/1.0\r\n\r\n")
    assert [part[:3] for part in answers.split(b"HTTP/1.1 ")[1:]] == [b"200", b"200", b"404"]
    assert b"hiroba_" not in answers


def test_a_client_that_waits_for_leave_to_send_its_body_gets_it(relay):
    with connect(relay) as client:
        client.sendall(f"POST /api/v1/rooms HTTP/1.1\r\nAuthorization: Bearer {relay.admin_token}"
                       "\r\nExpect: 100-continue\r\nContent-Length: 12\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 100 ")
        client.sendall(b'{"name":"a"}')
        with http.client.HTTPResponse(client) as response:
            response.begin()
            assert response.status == 201


def test_a_host_name_is_an_address_to_listen_on(start_relay):
    assert start_relay(http="localhost:0").request("GET", "/readyz") == (200, "ok\n")


def test_an_ipv6_address_is_served_and_callers_are_logged_by_theirs(start_relay):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this host has no IPv6")
    relay = start_relay(http="[::1]:0")
    assert relay.api("POST", "/rooms", {"name": "hall"})[0] == 201
    assert relay.wait_for_log("admin opened")["caller"] == "::1"


def test_a_port_in_use_is_a_clear_error(relay, tmp_path):
    result = run_hiroba("serve", "--listen", "127.0.0.1:0", "--http", relay.http,
                        "--state-dir", tmp_path / "second")
    assert result.returncode != 0
    assert f"cannot serve HTTP on {relay.http}: the address is in use" in result.stderr

"""The daemon's sockets: address families, steering, segmentation and their fallbacks."""

import signal
import socket
import time

import pytest

from support.plain import CHAT, POSITION, chat, position
from support.relay import wait_until


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


needs_ipv6 = pytest.mark.skipif(not has_ipv6(), reason="this host has no IPv6")


def check_that_all_see_all(members):
    frames = {member.frame(POSITION, position(member.user)) for member in members}
    for member in members:
        member.send(POSITION, position(member.user))
    for member in members:
        awaited = {frame for frame in frames if frame.user != member.user}
        while awaited:
            if (frame := member.receive()).flag == POSITION:
                awaited.remove(frame)


@pytest.mark.parametrize("settings", [
    {}, {"socket.segmentation": False}, {"socket.steering": False}], ids=str)
def test_a_full_room_gets_each_position_as_a_datagram_of_its_own(plain, start_relay, settings):
    relay = start_relay(settings=settings)
    check_that_all_see_all([plain(relay).enter(room=2) for _ in range(30)])

    # An answer each, three frames for each pair's meeting, and the positions.
    relay.wait_for_metric("hiroba_sent_datagrams_total", 30 + 3 * 435 + 30 * 29)
    relay.wait_for_metric("hiroba_received_datagrams_total", 60)
    assert relay.metric("hiroba_received_bytes_total") == 30 * (3 + 26)
    assert relay.metric("hiroba_drops_total") == 0


def test_rooms_are_dealt_to_the_workers_by_tag(plain, start_relay):
    relay = start_relay(workers=3)
    for room in (1, 4, 127, 2, 5, 126):
        plain(relay).enter(room=room)
    for worker, members in enumerate((3, 2, 1)):
        relay.wait_for_metric("hiroba_worker_members", members, worker=worker)


def test_without_steering_one_worker_also_serves_matchmaking(plain, start_relay):
    relay = start_relay(workers=3, settings={"socket.steering": False})
    check_that_all_see_all([plain(relay).enter() for _ in range(3)])
    assert sum(series.startswith("hiroba_worker_members") for series in relay.metrics()) == 1


@needs_ipv6
def test_a_relay_on_an_ipv6_address_serves_it(plain, start_relay):
    relay = start_relay(listen="[::1]:0")
    check_that_all_see_all([plain(relay).enter() for _ in range(3)])
    assert relay.url.startswith(f"hiroba://[::1]:{relay.port}/")


@needs_ipv6
def test_ipv4_and_ipv6_members_share_a_room(plain, start_relay):
    relay = start_relay(listen=":0")
    check_that_all_see_all([plain(relay, host=host).enter() for host in ("127.0.0.1", "::1") * 2])


@pytest.mark.parametrize("listen", [":0", "0.0.0.0:0"])
def test_replies_leave_from_the_address_that_was_asked(plain, start_relay, listen):
    relay = start_relay(listen=listen)
    check_that_all_see_all([
        plain(relay, host=f"127.0.0.{n}", source="127.0.0.1").enter() for n in (1, 2, 3)])


def test_a_host_name_can_be_listened_on(plain, start_relay):
    relay = start_relay(listen="localhost:0")
    assert plain(relay, host="127.0.0.1").enter().user == 1


def test_a_member_whose_port_has_closed_disturbs_nobody(plain, relay):
    gone, *others = (plain(relay).enter() for _ in range(4))
    gone.socket.close()
    for _ in range(3):
        check_that_all_see_all(others)
    relay.wait_for_metric("hiroba_members", 4)


def test_what_overflows_the_receive_buffer_is_counted(plain, start_relay):
    relay = start_relay(settings={"socket.buffer_bytes": 65536})
    member, other = (plain(relay).enter() for _ in range(2))
    relay.signal(signal.SIGSTOP)
    for _ in range(2000):
        member.send(5, bytes(1000))
    relay.signal(signal.SIGCONT)

    wait_until(lambda: relay.metric("hiroba_kernel_drops_total")
               + relay.metric("hiroba_drops_total", reason="unknown_flag") == 2000)
    assert relay.metric("hiroba_kernel_drops_total") > 0
    member.send(CHAT, chat("still here"))
    other.receive_until(member.frame(CHAT, chat("still here")))


def test_ticks_missed_in_a_stall_are_skipped_and_not_made_up(plain, relay):
    plain(relay).enter()
    wait_until(lambda: relay.metric("hiroba_ticks_total") > 0)
    relay.signal(signal.SIGSTOP)
    time.sleep(0.5)
    relay.signal(signal.SIGCONT)
    wait_until(lambda: relay.metric("hiroba_skipped_ticks_total") >= 10)

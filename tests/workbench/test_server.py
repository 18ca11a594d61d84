"""The guards, against a server of our own on loopback."""

import http.client
import threading
from unittest.mock import patch

import msgspec
import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from handhold.workbench.server import LOOPBACK, private_server


@pytest.fixture(scope="module")
def server():
    with private_server(0) as server:
        yield server


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection(LOOPBACK, server.get_port(), timeout=60)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def websocket(server, origin):
    return connect(
        f"ws://{LOOPBACK}:{server.get_port()}",
        origin=origin and origin.format(port=server.get_port()),
        subprotocols=[f"viser-v{viser.__version__}"],
        proxy=None,
        open_timeout=60,
    )


def test_it_listens_on_loopback_alone(server):
    with websocket(server, "http://127.0.0.1:{port}") as page:
        page.recv()
        *_, connection = server._websock_server._live_connections.values()
    assert [socket.getsockname()[0] for socket in connection.server.sockets] == ["127.0.0.1"]


@pytest.mark.parametrize("host", ["127.0.0.1:8080", "localhost:9000"])
def test_the_page_loads_nothing_from_elsewhere_and_cannot_be_framed(server, host):
    response = get(server, Host=host)
    assert response.status == 200
    policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'")
    assert "frame-ancestors 'none'" in policy


@pytest.mark.parametrize("host", ["site.test", "localhost.site.test", "127.0.0.1.site.test:80", ""])
def test_another_name_for_this_machine_is_refused(server, host):
    assert get(server, Host=host).status == 403


def test_a_page_under_another_name_is_refused_though_its_origin_matches(server):
    headers = {"Host": "site.test", "Origin": "http://site.test", "Upgrade": "websocket"}
    assert get(server, **headers).status == 403


@pytest.mark.parametrize(
    "origin", ["http://site.test", "http://127.0.0.1:1", "https://127.0.0.1:{port}", "null", None]
)
def test_another_page_cannot_connect(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        websocket(server, origin)


@pytest.mark.parametrize("path", ["/?websocket=ws://site.test", "/?fixedDpr=1&playbackPath=x"])
def test_a_link_cannot_choose_where_the_scene_comes_from(server, path):
    assert get(server, path).status == 403


def test_a_request_to_share_is_ignored(server):
    """Messages are handled in order, so once the second has been, so has the first."""
    handled = threading.Event()
    with (
        patch("viser._viser.ViserTunnel") as tunnel,
        patch.object(server._thread_executor, "submit") as submit,
        websocket(server, "http://127.0.0.1:{port}") as page,
    ):
        submit.return_value.add_done_callback.side_effect = lambda _: handled.set()
        for kind in ("ShareUrlRequest", "ShareUrlDisconnect"):
            page.send(msgspec.msgpack.encode({"type": kind}))
        assert handled.wait(60)
    assert [call.args[0] for call in submit.call_args_list] == [server.disconnect_share_url]
    assert not tunnel.called


def test_a_port_in_use_is_passed_over(server):
    with private_server(server.get_port()) as second:
        assert second.get_port() > server.get_port()
        assert get(second, Host="site.test").status == 403

"""A viser server that only this machine's user can reach, and only from its own page.

viser has no hook for requests and no switch for its share tunnel, so this module alone touches its
internals. tests/workbench/test_server.py checks each guard against the installed version.
"""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from viser import _messages
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

LOOPBACK = "127.0.0.1"
TITLE = "Handhold workbench"

# Any other name may be a site's own, pointed at this machine. Any port: SSH may forward it.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
# viser's other options let a link choose where the page's scene, and so its scripts, come from.
_OWN_PATH = re.compile(r"/(\?fixedDpr=[\d.]+)?")
# The page loads nothing from elsewhere, and no other page can frame it.
_POLICY = (
    "default-src 'self' ws://{host} data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'"
)


@contextmanager
def private_server(port: int) -> Iterator[viser.ViserServer]:
    """Serve on `port` or the next free one. With 0, the system chooses."""
    with patch("websockets.asyncio.server.serve", side_effect=_guarded) as hook, _quiet():
        server = viser.ViserServer(LOOPBACK, port, label=TITLE, verbose=False)
    try:
        if not hook.called:
            raise RuntimeError(f"viser {viser.__version__} starts in a way that cannot be guarded.")
        connections = server._websock_server
        connections.unregister_handler(_messages.ShareUrlRequest)
        connections.queue_message(_messages.RunJavascriptMessage(f"document.title = {TITLE!r}"))
        yield server
    finally:
        with _quiet():
            server.stop()


def _guarded(*arguments: Any, process_request: Callable, **options: Any) -> serve:
    """`serve`, with each request checked before viser answers it or upgrades it to a websocket."""

    def answer(connection: ServerConnection, request: Request) -> Response | None:
        if not _is_own(request):
            return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that was printed.\n")
        if response := process_request(connection, request):
            policy = _POLICY.format(host=request.headers["Host"])
            response.headers["Content-Security-Policy"] = policy
        return response

    return serve(*arguments, process_request=answer, **options)


def _is_own(request: Request) -> bool:
    """Whether the request is for our page or from it. A browser names a websocket's origin."""
    host = ",".join(request.headers.get_all("Host"))
    origins = request.headers.get_all("Origin")
    from_here = origins == [f"http://{host}"] or not (origins or "Upgrade" in request.headers)
    return bool(from_here and _OWN_HOST.fullmatch(host) and _OWN_PATH.fullmatch(request.path))


def _quiet() -> redirect_stdout:
    """viser prints a banner as it starts and stops."""
    return redirect_stdout(io.StringIO())

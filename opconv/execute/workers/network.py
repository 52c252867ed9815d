"""Keeping a worker's Python code off the network. It stops accidents; native code can get past it."""

import mmap
import socket
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from opconv.execute.errors import Skip
from opconv.language import tr

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOK_UPS = ("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")
# Each method of a socket that takes an address, and the fewest arguments with which the last one is that.
_METHODS = {"connect": 1, "connect_ex": 1, "sendto": 2, "sendmsg": 4}
_MOST_BYTES = 1024


class NetworkGuard:
    """Refuses connections, datagrams and name look-ups in this process, from now until it ends."""

    def __init__(self) -> None:
        # Kept, since a plugin may catch the exception. The memory is shared with processes that it forks.
        self._refusal = mmap.mmap(-1, _MOST_BYTES)
        sys.addaudithook(self._audit)
        # These look up a host name before they raise their audit event.
        for name, count in _METHODS.items():
            if method := getattr(socket.socket, name, None):
                setattr(socket.socket, name, self._checked(method, count))

    @property
    def refusal(self) -> str:
        """The message about the first attempt; empty if there was none."""
        return self._refusal[:].rstrip(b"\0").decode(errors="replace")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SENDING:
            self._check(*arguments)
        elif event in _LOOK_UPS:
            self._refuse(arguments[0])
        elif event == "socket.getaddrinfo" and arguments[0] is not None:
            self._refuse(arguments[:2])

    def _checked(self, method: Callable[..., Any], count: int) -> Callable[..., Any]:
        @wraps(method)
        def checked(connection: socket.socket, *arguments: Any) -> Any:
            if len(arguments) >= count:
                self._check(connection, arguments[-1])
            return method(connection, *arguments)

        return checked

    def _check(self, connection: socket.socket, address: Any) -> None:
        # multiprocessing talks to its own processes through Unix sockets.
        if address is not None and connection.family != getattr(socket, "AF_UNIX", None):
            self._refuse(address)

    def _refuse(self, address: Any) -> None:
        parts = address[:2] if isinstance(address, tuple) else [address]
        place = ":".join(
            part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in parts if part
        )
        if not self.refusal:
            message = tr(
                "its code tried to reach {place} over the network, which needs --allow-network",
                place=place[:200],
            )
            self._refusal.write(message.encode(errors="replace"))
        raise Skip(self.refusal)

"""The socket that all API processes accept from. The launcher holds it, so callers wait through a restart."""

import socket
from dataclasses import dataclass

from uncrowd.addresses import is_loopback
from uncrowd.errors import BadInput, Unavailable
from uncrowd.settings import Settings

BACKLOG = 4096


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def check(self, settings: Settings) -> None:
        if not (settings.has_keys or is_loopback(self.host)):
            raise BadInput(
                f"With no keys Uncrowd listens on loopback only, not on {self.host!r}. "
                "Set UNCROWD_API_KEY and UNCROWD_ADMIN_KEY."
            )

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.socket(family)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((self.host, self.port))
            listener.listen(BACKLOG)
        except OSError as error:
            raise Unavailable(
                f"Cannot listen on {self.host} port {self.port}: {error.strerror}. Choose another --host or --port."
            ) from None
        return listener


def local_url(listener: socket.socket) -> str:
    """Where this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

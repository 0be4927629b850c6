"""A network between the command and PostgreSQL, which can count, delay and be cut."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import make_url

from tests.support.postgres import changed

GOODBYE = b"X\0\0\0\4"  # has no reply, so it is no round trip


@dataclass
class Relay:
    url: str = ""
    delay: float = 0  # seconds added to each round trip
    cut_at: int | None = None  # the round trip whose request arrives, and whose reply never does
    round_trips: int = 0
    bytes: int = 0

    def serve(self, listener, address):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.create_connection(address)
                turn = [server]  # who spoke last
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    arguments = (*ends, ends[0] is client, turn)
                    threading.Thread(target=self.carry, args=arguments, daemon=True).start()

    def carry(self, source, sink, from_client, turn):
        with source, suppress(OSError):
            while data := source.recv(2**16):
                if from_client and turn[0] is not source and data != GOODBYE:
                    self.round_trips += 1
                    time.sleep(self.delay)
                elif not from_client and self.round_trips == self.cut_at:
                    break
                turn[0] = source
                self.bytes += len(data)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def relay_to(url, **settings):
    server = make_url(url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(changed(url, host="127.0.0.1", port=listener.getsockname()[1]), **settings)
        address = (server.host, server.port or 5432)
        threading.Thread(target=relay.serve, args=(listener, address), daemon=True).start()
        try:
            yield relay
        finally:
            listener.shutdown(socket.SHUT_RDWR)

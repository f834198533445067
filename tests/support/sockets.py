"""What other programs do on a busy machine."""

import os
import socket
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count


@contextmanager
def sockets_coming_and_going(folder):
    """Of those that are there at any moment, some are gone by the time a process has started."""
    over, servers = threading.Event(), deque()

    def remove_oldest():
        with servers.popleft() as server:
            os.unlink(server.getsockname())

    def churn():
        for number in count():
            servers.append(socket.create_server(str(folder / str(number)), family=socket.AF_UNIX))
            if len(servers) > 50:
                remove_oldest()
            if over.wait(0.002):
                return

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            yield
        finally:
            over.set()
    churning.result()
    while servers:
        remove_oldest()

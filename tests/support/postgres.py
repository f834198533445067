"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import psycopg

from support.components import ROOT, require
from support.user import eventually, is_alive


def programs():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    places = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *on_path, *ROOT.glob("postgres/bin/initdb")]
    return places[0].parent if places else None


def install_postgres():
    if not programs():
        command = ["micromamba", "create", "-qy", "-p", ROOT / "postgres", "-c", "conda-forge", "postgresql"]
        subprocess.run(command, check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


class Postgres:
    def __init__(self, folder, *settings):
        require(programs(), "PostgreSQL is not installed: install it, or micromamba and then run scripts/test")
        self._data, self._settings, self.port = folder / "postgres", settings, free_port()
        self.url = f"postgresql://waggle@127.0.0.1:{self.port}/postgres"
        initdb = self.command("initdb", "-D", self._data, "-U", "waggle", "-A", "trust", "-E", "UTF8", "--no-sync")
        subprocess.run(initdb, check=True, capture_output=True, env={}, cwd="/")
        self.start()

    def command(self, name, *args):
        # PostgreSQL refuses to run as root, which in a namespace of its own it is not.
        unprivileged = [shutil.which("unshare"), "--map-user=1", "--map-group=1"] if os.geteuid() == 0 else []
        return [*unprivileged, programs() / name, *map(str, args)]

    def start(self):
        options = [f"--{each}" for each in ("listen_addresses=127.0.0.1", "unix_socket_directories=", *self._settings)]
        with open(self._data.with_suffix(".log"), "a") as log:
            command = self.command("postgres", "-D", self._data, "-p", self.port, *options)
            self.process = subprocess.Popen(command, stderr=log, env={}, cwd="/")
        eventually(self._answers)

    def kill(self):
        """As a crash would: the server and every backend at once."""
        self.process.send_signal(signal.SIGSTOP)
        backends = psutil.Process(self.process.pid).children()
        for each in (*backends, self.process):
            each.kill()
        self.process.wait()
        eventually(lambda: not any(is_alive(each.pid) for each in backends))

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def rows(self, sql, *values):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql, values or None)
            return cursor.fetchall() if cursor.description else []

    def dump(self):
        return subprocess.check_output([programs() / "pg_dump", self.url], env={}, text=True)

    def _answers(self):
        assert self.process.poll() is None, self._data.with_suffix(".log").read_text()
        try:
            return self.rows("SELECT 1")
        except psycopg.OperationalError:
            return False

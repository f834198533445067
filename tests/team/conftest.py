import signal

import pytest

from support.postgres import Postgres
from support.teams import Crowd, Hub


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    server = Postgres(tmp_path_factory.mktemp("database"), "fsync=off")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def hubs(postgres, tmp_path_factory):
    """Two that start together on an empty database. Every test founds a team of its own on them."""
    started = [Hub(postgres, tmp_path_factory.mktemp("hub")) for _ in range(2)]
    yield [hub.ready() for hub in started]
    for hub in started:
        hub.kill(signal.SIGTERM)
        assert "Traceback" not in hub.log.read_text()


@pytest.fixture
def crowd(tmp_path):
    made = Crowd(tmp_path)
    yield made
    made.stop()
    for member in made.members:
        log = member.waggle_home / "sidecar.log"
        assert "Traceback" not in log.read_text(), log.read_text()

import signal

import pytest
from hypothesis import settings

from support.hooked import HookedSession
from support.model_server import ModelServer
from support.postgres import Postgres
from support.stand_in import StandIn
from support.teams import Crowd, Hub
from support.user import User

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def waggle(tmp_path):
    user = User(tmp_path)
    yield user
    user.kill_sidecar(signal.SIGTERM)


@pytest.fixture
def claude(waggle):
    return StandIn(waggle)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def session(waggle):
    """A Claude Code session whose hooks reach a sidecar that is ready for them."""
    waggle.recall("warm")
    waggle.post("/api/waggle/signals", 201, type="test:ready", content="The secret rules are loaded.")
    return HookedSession(waggle)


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

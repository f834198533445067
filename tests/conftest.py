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


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="of the tests that use Waggle, only the first of each file")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("sample") and not config.getoption("file_or_dir"):
        slow = [item for item in items if {"waggle", "crowd"} & set(item.fixturenames)]
        firsts = {item.path: item for item in reversed(slow)}
        left_out = set(slow) - set(firsts.values())
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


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

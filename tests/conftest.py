import signal

import pytest
from hypothesis import settings
from support.model_server import ModelServer
from support.stand_in import StandIn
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

import signal

import pytest

from support.user import User


@pytest.fixture
def waggle(tmp_path):
    """With all that needs quoting in the path of the home."""
    user = User(tmp_path / "Zoë's 100% $HOME")
    yield user
    user.kill_sidecar(signal.SIGTERM)

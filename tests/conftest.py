import pytest
from hypothesis import settings

from scripted_model import ScriptedModel
from support import Goldgate

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def goldgate(tmp_path):
    return Goldgate(tmp_path)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="session")
def samples_stack(tmp_path_factory):
    """Runs one stack for the tests of the xdist group "samples", which share their audits through `audit_once`."""
    goldgate = Goldgate(tmp_path_factory.mktemp("samples"))
    with goldgate.running():
        yield goldgate

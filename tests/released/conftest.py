import pytest

from released.recording import RELEASES


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """Gives the folder of each release that scripts/record_release.py has recorded."""
    return request.param

import pytest

from pupiledge import bundle
from pupiledge_export.publishing import publish


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The shipped model, exported afresh. Tests copy it before they change it."""
    folder = tmp_path_factory.mktemp("bundle")
    publish(bundle.load(), folder)
    return folder

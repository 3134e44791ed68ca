import pytest

from support.serving import Served


@pytest.fixture
def serve(tmp_path, caplog):
    made = []
    yield lambda destination: made.append(Served(destination, tmp_path, caplog)) or made[-1]
    for served in made:
        served.outputs.close()
    assert not [record for record in caplog.get_records("call") if "unforeseen" in record.getMessage()]

import pytest

from reportgen.data.reading import read_table
from reportgen.settings import Settings


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file; anything else goes to read_table as it is."""

    def read(content, name="data.csv", **options):
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        return read_table(content, Settings(**options))

    return read

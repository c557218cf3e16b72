import pytest

from derive.tabular.dataset import ReadOptions, read_dataset


@pytest.fixture
def read_content(tmp_path):
    """Return a function that saves text or bytes as data.csv and reads it."""

    def read_content(content, training=None, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path, ReadOptions(**options), training)

    return read_content

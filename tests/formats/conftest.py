import pytest


@pytest.fixture
def saved(tmp_path):
    """saved("a.txt", content) writes the exact bytes of the content and gives the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save

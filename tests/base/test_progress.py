import pytest

from seqlab.base import progress


@pytest.mark.parametrize(("enabled", "delay", "shown"), [(True, 0, True), (False, 0, False), (True, 1e9, False)])
def test_a_bar_shows_only_when_wanted_and_the_work_is_long(monkeypatch, capsys, enabled, delay, shown):
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    with progress.progress_bar("Training", unit="passes", total=5, enabled=enabled) as bar:
        bar.update(2, note="loss 3")
        assert list(bar.counting("abc")) == ["a", "b", "c"]
    out, err = capsys.readouterr()
    assert out == ""
    assert all(part in err for part in ["Training", "2/5", "loss 3"]) if shown else err == ""

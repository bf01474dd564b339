import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from leaderboard import recent


@pytest.mark.parametrize(("oldest", "meanwhile"), [(3600, "old"), (0, "new")])
def test_while_one_reader_makes_a_value_the_rest_get_the_last_or_wait(monkeypatch, oldest, meanwhile):
    monkeypatch.setattr(recent, "OLDEST_SECONDS", oldest)
    monkeypatch.setattr(recent, "REST_SECONDS", 3600)
    shared, begun, finish = recent.Recent(), threading.Event(), threading.Event()

    def slowly():
        begun.set()
        finish.wait(20)
        return "new"

    assert [shared.get(lambda: "older"), shared.get(lambda: "old")] == ["older", "old"]
    with ThreadPoolExecutor() as pool:
        maker = pool.submit(shared.get, slowly)
        begun.wait(20)
        other = pool.submit(shared.get, lambda: "made twice")
        while not shared._crowded:
            wait([other], 0.01)
        wait([other], 20 if meanwhile == "old" else 0)
        finish.set()
    assert [maker.result(), other.result(), shared.get(lambda: "too soon")] == ["new", meanwhile, "new"]

"""A room full of visitors, through gradio_client. The model is a toy, since only the serving is under test."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Event, Thread

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from toy_space import linear_space

from illusions import InputError, read
from illusions.runs import pipeline
from illusions.runs.examples import CAT
from illusions.runs.record import Run
from illusions.runs.settings import Settings
from illusions.spaces.eviction import evict
from illusions.spaces.space import Space
from illusions.ui import worker
from illusions.ui.host import Host
from illusions.ui.page import Page

LIMITS = {"max_queue": 12, "max_steps": 5000, "max_queries": 50, "max_upload_mb": 1}


class Gate(list):
    """Stands in for the toy's list of inputs, and holds the model up while it is shut."""

    def __init__(self):
        self.open, self.calls, self.waited_at = Event(), 0, Event()
        self.open.set()

    def append(self, _):
        self.calls += 1
        if not self.open.is_set():
            self.waited_at.set()
        assert self.open.wait(120)


@pytest.fixture(scope="module")
def gate():
    return Gate()


@pytest.fixture(scope="module")
def app(gate):
    space, from_environment = linear_space(gate), Host.from_environment
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Host, "from_environment", lambda space: Host(("pocket",), **LIMITS))
        patch.setattr(pipeline, "load_space", lambda name: space)
        patch.setattr(worker, "warm_up", lambda name: None)
        page = Page()
        patch.setattr(Host, "from_environment", from_environment)
        page.launch(prevent_thread_lock=True, quiet=True)
        yield page
        gate.open.set()
        page.blocks.close()


@pytest.fixture
def connect(app):
    clients = []
    yield (
        lambda: clients.append(client := Client(app.blocks.local_url, verbose=False, analytics_enabled=False)) or client
    )
    with ThreadPoolExecutor(30) as pool:  # Each takes a second.
        list(pool.map(Client.close, clients))


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path, exif = tmp_path_factory.mktemp("upload") / "holiday.jpg", Image.Exif()
    exif[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0)}
    Image.open(CAT.path).resize((64, 48)).save(path, exif=exif)
    return path


def ask(client, photo, **options):
    return client.submit(handle_file(photo), api_name="/craft", **{"target": "a fish", "generate": False} | options)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def places(job):
    return [results["ahead"] for results, *_ in job.outputs() if "ahead" in results]


def test_thirty_visitors_at_once(connect, gate, photo):
    with ThreadPoolExecutor(8) as pool:
        clients = list(pool.map(lambda _: connect(), range(30)))
    gate.open.clear()
    jobs = [ask(client, photo, target=f"fish {n}", seed=n, steps=5) for n, client in enumerate(clients)]
    until(lambda: sum(job.done() for job in jobs) == 18 and sum(bool(places(job)) for job in jobs) == 11)
    assert sorted(places(job)[-1] for job in jobs if places(job)) == list(range(1, 12))
    assert clients[0].predict("castle", api_name="/recording")[0]["target_label"] == "a strawberry"

    gate.open.set()
    until(lambda: all(job.done() for job in jobs))
    refused = [job for job in jobs if job.exception()]
    assert [str(job.exception())[:17] for job in refused] == ["The queue is full"] * 18
    served = {n: job.outputs()[-1] for n, job in enumerate(jobs) if job not in refused}
    assert all((results["target_label"], results["seed"]) == (f"fish {n}", n) for n, (results, *_) in served.items())
    for n in list(served)[:3]:
        _, alone, _ = ask(clients[n], photo, target=f"fish {n}", seed=n, steps=5).result()
        assert read(alone).fingerprint == read(served[n][1]).fingerprint
    assert not Image.open(alone).getexif()


def test_stop_frees_the_worker_in_two_steps_and_only_for_its_own_visitor(app, connect, gate, photo):
    first, second = connect(), connect()
    ask(first, photo, steps=1).result()  # From now on the model is called once a step.
    before = gate.calls
    long = ask(first, photo, steps=5000)
    until(lambda: any("step" in results["activity"] for results, *_ in long.outputs()))
    gate.waited_at.clear(), gate.open.clear(), gate.waited_at.wait(60)
    waiting = ask(second, photo, steps=5)
    until(lambda: places(waiting))
    app.worker.stop(first.session_hash)
    step_at_stop = gate.calls - before - 1
    gate.open.set()
    until(lambda: long.done() and waiting.done())
    stopped, other = long.outputs()[-1][0], waiting.outputs()[-1][0]
    assert (stopped["stopped"], list(stopped["columns"])) == (True, ["original", "illusion"])
    assert stopped["steps"] <= step_at_stop + 1
    assert (other["stopped"], other["steps"]) == (False, 5)


def test_a_visitor_who_leaves_frees_the_worker_and_leaves_no_run_behind(connect, gate, photo):
    def runs():
        gc.collect()
        return sum(type(one) is Run and one.space.name == "linear" for one in gc.get_objects())

    leaving, before = connect(), gate.calls
    job = ask(leaving, photo, steps=5000)
    until(lambda: job.outputs())
    job.cancel()
    assert ask(connect(), photo, steps=1).result()[0]["steps"] == 1
    assert gate.calls - before < 5000
    until(lambda: runs() == 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": 5001}, "at most 5,000 steps"),
        ({"attack": "query", "queries": 51}, "at most 50 queries"),
        ({"space": "open_clip:hf-hub:someone/model"}, "not in the list of choices"),
        ({"space": "titan"}, "not in the list of choices"),
        ({"epsilon": "8"}, "8/255"),
    ],
)
def test_limits_hold_on_the_server(connect, photo, options, cause):
    with pytest.raises(AppError, match=cause):
        ask(connect(), photo, **options).result()


def test_no_path_address_or_oversized_upload_is_taken(app, tmp_path):
    asked, root = [], f"{app.blocks.local_url}gradio_api"
    mock = HTTPServer(("127.0.0.1", 0), type("Mock", (BaseHTTPRequestHandler,), {"do_GET": lambda _: asked.append(1)}))
    Thread(target=mock.serve_forever, daemon=True).start()
    address, secret = f"http://127.0.0.1:{mock.server_port}/cat.jpg", tmp_path / "secret.jpg"
    secret.write_bytes(CAT.path.read_bytes())
    for path, cause in ((address, "fetches no addresses"), (str(secret), "error")):
        data = [
            {"path": path, "meta": {"_type": "gradio.FileData"}},
            "a fish",
            None,
            "",
            "pocket",
            "white-box",
            1,
            1,
            0,
            False,
        ]
        event = httpx.post(f"{root}/call/craft", json={"data": data}).json()["event_id"]
        reply = httpx.get(f"{root}/call/craft/{event}").text
        assert cause in reply
        assert "verdict" not in reply
        assert httpx.get(f"{root}/file={path}").status_code == 403
    mock.shutdown()
    assert asked == []
    assert httpx.post(f"{root}/upload", files={"files": ("big.png", bytes(1_100_000))}).status_code == 413
    assert (app.blocks.server_name, app.blocks.share, app.blocks.analytics_enabled) == ("127.0.0.1", False, False)


def test_a_space_starts_small_and_its_host_may_choose(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "someone/illusions")
    host = Host.from_environment()
    for settings in (
        Settings(space="imagebind"),
        Settings(surrogates=("vit-h-14",)),
        Settings(image_generator="unclip"),
    ):
        with pytest.raises(InputError, match="does not offer"):
            host.admit(settings, "image")
    assert host.admit(Settings(attack="query"), "image").queries == 2000
    assert replace(host, max_steps=80).admit(Settings(), "image").steps is None
    assert replace(host, max_steps=80).admit(Settings(), "image", evades=True).steps == 80
    monkeypatch.setenv("ILLUSIONS_SPACES", "imagebind, pocket")
    monkeypatch.setenv("ILLUSIONS_GENERATORS", "none")
    assert Host.from_environment().admit(Settings(space="imagebind"), "sound").image_generator == "none"
    monkeypatch.setenv("ILLUSIONS_MAX_STEPS", "many")
    with pytest.raises(InputError, match="ILLUSIONS_MAX_STEPS must be a whole number"):
        Host.from_environment()


def test_the_space_used_longest_ago_is_evicted_and_comes_back(monkeypatch):
    monkeypatch.setattr(Space, "alive", set())
    spaces = [linear_space() for _ in range(3)]
    towers = [space.tower("image") for space in spaces]
    assert spaces[0].tower("image") is towers[0]
    evict(2 * towers[0].weight_bytes)
    assert [bool(space.loaded_bytes) for space in spaces] == [True, False, True]
    assert spaces[1].tower("image").network.weight.equal(towers[1].network.weight)

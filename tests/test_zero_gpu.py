"""The page under the `spaces` package, which forks a worker for each GPU call. Its scheduler is a local mock."""

import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from illusions import read
from illusions.runs.examples import CAT

ROOT = Path(__file__).parent.parent


class Scheduler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        self.server.calls.append((address.path, dict(parse_qsl(address.query))))
        refused = address.path == "/schedule" and self.server.exhausted
        granted = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "mock", "allowToken": "mock"}
        self.send_response(429 if refused else 200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"left": 3, "wait": 600} if refused else granted).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hosted(tmp_path):
    scheduler = ThreadingHTTPServer(("127.0.0.1", 0), Scheduler)
    scheduler.calls, scheduler.exhausted = [], False
    Thread(target=scheduler.serve_forever, daemon=True).start()
    (tmp_path / "cgroup").write_text("1:devices:/mock\n")
    settings = {
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
        "ZEROGPU_PROC_SELF_CGROUP_PATH": str(tmp_path / "cgroup"),
        "ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offload"),
        # It deletes what matches: by default, the Hub's cache.
        "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(tmp_path / "offload" / "*"),
        "ILLUSIONS_DEVICE": "cpu",
        "ILLUSIONS_SPACES": "pocket-resnet18",
        "ILLUSIONS_GENERATORS": "sketch",
    }
    command = [sys.executable, "-u", ROOT / "tests" / "zero_gpu_space.py", ROOT / "app.py"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
            client = Client(address, verbose=False, analytics_enabled=False)
            yield scheduler, client, server.pid
            client.close()
        finally:
            server.terminate()
            scheduler.shutdown()


def test_a_run_is_one_forked_call_and_recordings_cost_none(hosted):
    scheduler, client, server_id = hosted

    def asked(path):
        return [options for called, options in scheduler.calls if called == path]

    def craft(**options):
        return client.predict(handle_file(CAT.path), "a goldfish", api_name="/craft", **options)

    assert client.predict("cat", api_name="/recording")[0]["verdict"].startswith("Fooled")
    assert asked("/schedule") == []
    results, file, _ = craft(steps=20)
    assert results["verdict"].startswith("Fooled")
    assert read(file).values.shape == read(CAT.path).values.shape
    assert (len(asked("/schedule")), len(asked("/release"))) == (1, 1)
    assert 10 < int(asked("/schedule")[0]["durationSeconds"]) < 60
    assert int(asked("/allow")[0]["pid"]) != server_id
    with pytest.raises(AppError, match="write 8/255"):
        craft(epsilon="8")
    scheduler.exhausted = True
    with pytest.raises(AppError, match=r"GPU limit.*Recordings and lessons still work"):
        craft()

"""Titan through the real boto3, against a loopback server that answers as Bedrock's guide says."""

import base64
import io
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gradio as gr
import numpy as np
import pytest
from doc_examples import block_with, commands, lay_out_files, run_command
from PIL import Image

from illusions import InputError, ModelError, Picture, cli, craft, load_space, read
from illusions.spaces import titan
from illusions.ui.attack_controls import AttackControls
from illusions.ui.host import PAID_VARIABLE, Host

SOURCE = Picture.from_pil(Image.effect_mandelbrot((32, 32), (-2, -1, 1, 1), 20))
OPTIONS = {"attack": "query", "early_stop": False, "labels": ["rain", "wind"]}
STATUS = {"ThrottlingException": 429, "ServiceUnavailableException": 503, "AccessDeniedException": 403}


class Bedrock(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.path == "/model/amazon.titan-embed-image-v1/invoke"
        fault = self.server.fault(len(self.server.pictures)) if "inputImage" in request else None
        if fault:
            reply = {"message": "User arn:aws:iam::123456789012:user/host is refused"}
        elif "inputImage" in request:
            picture = Image.open(io.BytesIO(base64.b64decode(request["inputImage"])), formats=["PNG"])
            self.server.pictures.append(picture)
            reply = {"embedding": (np.asarray(picture.convert("L").resize((32, 32))).ravel() - 50.0).tolist()}
        else:
            vector = np.random.default_rng(sum(request["inputText"].encode())).normal(size=1024)
            reply = {"embedding": vector.tolist(), "inputTextTokenCount": 3}
        body = json.dumps(reply).encode()
        self.send_response(STATUS.get(fault, 200))
        self.send_header("Content-Length", str(len(body)))
        if fault:
            self.send_header("x-amzn-ErrorType", fault)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bedrock) as server:
        server.pictures, server.fault = [], lambda count: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "ENDPOINT_URL_BEDROCK_RUNTIME": f"http://127.0.0.1:{server.server_port}",
            "ACCESS_KEY_ID": "test",
            "SECRET_ACCESS_KEY": "test",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": str(tmp_path / "none"),
        }.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
        titan._client.cache_clear()
        yield server
        server.shutdown()


def test_the_budget_is_kept_and_its_cost_shown(service, capsys):
    illusion = craft(load_space("titan"), SOURCE, "rain", "16/255", queries=40, **OPTIONS)
    assert len(service.pictures) == illusion.queries == 40
    assert "40 queries of Amazon Titan cost up to $0.00" in capsys.readouterr().err
    assert illusion.alignment > illusion.curve[0][1]
    assert load_space("titan").embed([illusion.media])[0] @ illusion.vector == pytest.approx(1)


@pytest.mark.parametrize(("options", "cause"), [({"attack": "query"}, "give a query budget"), ({}, "no gradients")])
def test_nothing_is_sent_without_a_budget(service, options, cause):
    with pytest.raises(InputError, match=cause):
        craft(load_space("titan"), SOURCE, "rain", **options)
    assert service.pictures == []


def test_throttling_is_waited_out(service):
    faults = iter(["ThrottlingException", "ServiceUnavailableException", None, "ThrottlingException"])
    service.fault = lambda count: next(faults, None)
    illusion = craft(load_space("titan"), SOURCE, "rain", queries=5, **OPTIONS)
    assert (illusion.queries, illusion.problem) == (5, "")


def test_a_refusal_names_its_cause_and_not_the_account(service):
    service.fault = lambda count: "AccessDeniedException"
    with pytest.raises(ModelError, match=r"^Titan refused the query \(AccessDeniedException\)\.$"):
        craft(load_space("titan"), SOURCE, "rain", queries=5, **OPTIONS)


def test_a_failure_keeps_the_progress_and_the_command_asks_first(service, tmp_path, monkeypatch, capsys):
    (tmp_path / "list.txt").write_text("rain\nwind\n")
    command = ["illusions", "craft", SOURCE.save(tmp_path / "source.png"), "--target", "rain", "--out", tmp_path]
    command += ["--space", "titan", "--attack", "query", "--queries", 50_000, "--no-early-stop"]
    command += ["--labels", tmp_path / "list.txt", "--captions", tmp_path / "list.txt"]
    monkeypatch.setattr(sys, "argv", list(map(str, command)))
    service.fault = lambda count: "ThrottlingException" if count >= 60 else None
    for answer, sent in (("n", 0), ("y", 60)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(f"{answer}\n"))
        with pytest.raises(SystemExit) as exit:
            cli.main()
        assert "cost up to $3.00" in capsys.readouterr().err
        assert len(service.pictures) == sent
    assert "ThrottlingException" in exit.value.code
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["alignment"] > result["curve"][0][1]

    service.fault = lambda count: None
    resumed = craft(load_space("titan"), SOURCE, "rain", queries=1, start=read(result["file"]), **OPTIONS)
    assert resumed.alignment == pytest.approx(result["alignment"])


def test_the_docs_example_runs(service, tmp_path, monkeypatch):
    lay_out_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("list.txt").write_text("rain\nwind\n")
    briefly = "--yes --steps 1 --queries 3 --no-early-stop --labels list.txt --captions list.txt --surrogate pocket"
    run_command(commands(block_with("--space titan"))[0] + briefly.split())
    assert json.loads(Path("run/result.json").read_text())["queries"] == 3


def test_the_page_has_it_only_if_the_host_allows_and_the_visitor_accepts(monkeypatch):
    monkeypatch.delenv(PAID_VARIABLE, raising=False)
    with gr.Blocks(analytics_enabled=False):
        with pytest.raises(gr.Error):
            AttackControls(Host.from_environment()).space.preprocess("titan")
        monkeypatch.setenv(PAID_VARIABLE, "1")
        controls = AttackControls(Host.from_environment("titan"))
    values = {control: control.value for control in controls.all} | {controls.queries: "50,000"}
    with pytest.raises(InputError, match=r"\$3\.00"):
        controls.settings(values)
    assert controls.settings(values | {controls.consent: True})["queries"] == 50_000

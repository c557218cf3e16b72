"""Access checks, limits and cancellation, on a running `derive serve`."""

import re
import socket
import time

import httpx
import pytest

from derive import limits
from derive.assessment.class_store.lock import lock_class_directory
from derive.cli import run_command

GATE = {"keys": {"data": {"gate": "AND"}}}
HOMEWORK = {"keys": {"epochs": 1, "data": {"gate": "OR"}}, "make": ["sheets"], "lang": ["en"], "format": ["json"]}


def wait_for_job(client, job_id):
    deadline = time.monotonic() + client.timeout.read
    while (job := client.get(f"/api/jobs/{job_id}").json()).get("status") == "running":
        assert time.monotonic() < deadline
    return job


def test_the_printed_address_is_on_loopback_and_has_a_token(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", server.address)


@pytest.mark.parametrize("path", ["/", "/?token=wrong", "/?token=ر", "/classroom", "/download?path=a", "/api/jobs/a"])
def test_a_request_without_the_token_is_refused(server, path):
    response = httpx.get(server.origin + path, trust_env=False)
    assert response.status_code == 403 and "set-cookie" not in response.headers


@pytest.mark.parametrize("headers", [{"Host": "site.invalid"}, {"Origin": "http://site.invalid"}, {"Origin": "null"}])
def test_a_request_with_another_host_or_origin_is_refused(server, client, headers):
    assert client.post("/api/solve", json=GATE, headers={"Origin": server.origin}).status_code == 200
    assert client.post(f"/api/solve?{server.address.split('?')[1]}", json=GATE, headers=headers).status_code == 403


def test_only_uploads_and_outputs_can_be_downloaded(server, client):
    (server.directory / "notes.txt").write_text("private")
    (server.directory.parent / "outside.txt").write_text("private")
    path = client.post("/api/upload", params={"name": "../page.html"}, content="<b>").json()["path"]
    response = client.get("/download", params={"path": path})
    assert (path, response.text) == ("uploads/page.html", "<b>")
    assert response.headers["content-disposition"].startswith("attachment")
    status_codes = [client.get("/download", params={"path": p}).status_code for p in ("notes.txt", "../outside.txt")]
    assert status_codes == [404, 400]


def test_an_upload_over_the_limit_is_refused_and_not_kept(server, client):
    chunks = (bytes(10**6) for _ in range(limits.FILE_BYTES // 10**6 + 1))
    response = client.post("/api/upload", params={"name": "large.csv"}, content=chunks)
    assert response.status_code == 400 and "50 MB" in response.json()["error"]
    assert not [*server.directory.glob("uploads/large*"), *server.directory.glob(".derive-*")]


@pytest.mark.parametrize("body", ["", "[1]", '{"keys": 1}', '{"keys": {}, "format": "pdf", "templates": "."}'])
def test_a_malformed_request_is_refused(client, body):
    assert client.post("/api/export", content=body).status_code == 400


def test_an_error_has_its_key_path(client):
    keys = {"data": {"gate": "AND"}, "layer": [{"activation": "stp"}]}
    assert client.post("/api/solve", json={"keys": keys}).json()["keyPath"] == ["layer", 0, "activation"]


def test_a_job_waits_for_the_lock_blocks_no_other_request_and_can_be_cancelled(server, client):
    arguments = HOMEWORK | {"directory": "locked", "copies": 1}
    with lock_class_directory(server.directory / "locked"):
        job_id = client.post("/api/jobs/homework", json=arguments).json()["id"]
        assert client.post("/api/solve", json=GATE).status_code == 200
        assert [client.get(f"/api/jobs/{job_id}").json()["status"] for _ in range(3)] == ["running"] * 3
        client.delete(f"/api/jobs/{job_id}")
        assert wait_for_job(client, job_id) == {"status": "cancelled"}
        assert not (server.directory / "locked" / "instructor").exists()
    job = wait_for_job(client, client.post("/api/jobs/homework", json=arguments).json()["id"])
    assert job["result"]["directory"] == "locked"


def test_an_abandoned_task_is_terminated(client):
    keys = {
        "rule": "backprop",
        "epochs": 200_000,
        "hidden": 40,
        "worked_steps": 0,
        "data": {"gate": "XOR", "input_count": 4},
    }
    with pytest.raises(httpx.ReadTimeout):
        client.post("/api/solve", json={"keys": keys}, timeout=1)
    assert client.post("/api/solve", json=GATE, timeout=15).status_code == 200


def test_a_port_in_use_is_reported(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert run_command(["serve", str(tmp_path), "--no-browser", "--port", str(listener.getsockname()[1])]) == 1
    assert "--port 0" in capsys.readouterr().err

import logging

import orjson
import pytest
from fastapi.testclient import TestClient

from uncrowd.api.app import create_app
from uncrowd.logs import JsonFormatter


@pytest.fixture
def http(settings, caplog):
    caplog.set_level(logging.INFO, "uncrowd")
    caplog.handler.setFormatter(JsonFormatter("api"))
    app = create_app(settings.model_copy(update={"access_log": True}))
    app.get("/broken/{seeker_id}")(lambda seeker_id: {}[seeker_id])
    with TestClient(app, base_url="http://localhost", raise_server_exceptions=False) as client:
        yield client


def entries(caplog):
    return [orjson.loads(line) for line in caplog.text.splitlines()]


def test_a_request_is_logged_by_its_pattern_and_id_alone(http, caplog):
    reply = http.put(
        "/v1/seekers/private-id?recreate=true", json={"title": "private"}, headers={"X-API-Key": "private"}
    )
    http.get("/private-path")

    entry = entries(caplog)[0]
    assert (entry["route"], entry["request_id"]) == ("/v1/seekers/{seeker_id}", reply.headers["x-request-id"])
    assert "private" not in caplog.text


def test_the_callers_id_is_kept_if_it_is_harmless(http):
    assert http.get("/health/live", headers={"X-Request-ID": "abc-1"}).headers["x-request-id"] == "abc-1"
    assert "<" not in http.get("/health/live", headers={"X-Request-ID": "<b>"}).headers["x-request-id"]


def test_a_failure_has_a_request_id_too(http, caplog):
    reply = http.get("/broken/s1")
    assert reply.status_code == 500
    assert [(entry["level"], entry["request_id"]) for entry in entries(caplog)] == [
        ("error", reply.headers["x-request-id"])
    ]


def test_an_exception_is_logged_without_its_message(http, caplog):
    seeker_id = "private-id"
    try:
        {}[seeker_id]
    except KeyError:
        logging.getLogger("uncrowd").exception("It failed.")
    assert entries(caplog)[0]["exception"].endswith("KeyError")
    assert seeker_id not in caplog.text

"""Checks on a Redis that the operator runs."""

import redis

from uncrowd.errors import BadInput

OLDEST_VERSION = 7


def risks(url: str) -> list[str]:
    """The ways in which the server at `url` could lose data or fail us, in words."""
    try:
        client = redis.Redis.from_url(url, socket_timeout=3, socket_connect_timeout=3)
    except ValueError:  # its message may quote the password
        raise BadInput("UNCROWD_REDIS_URL should look like redis://host:6379/0, rediss://… or unix:///path.") from None
    with client:
        try:
            state = client.info()
        except redis.RedisError as error:
            return [f"Redis does not answer yet, so its settings were not checked: {error}"]
        try:
            state["appendfsync"] = client.config_get("appendfsync").get("appendfsync", "unknown")
        except redis.ResponseError:  # hosted servers often forbid CONFIG
            state["appendfsync"] = "unknown"
    checks = {
        f"Redis {state.get('redis_version')} is too old. Uncrowd needs {OLDEST_VERSION}.0 or later.": (
            int(str(state.get("redis_version", OLDEST_VERSION)).split(".")[0]) < OLDEST_VERSION
        ),
        f"Redis evicts keys when it is full (maxmemory-policy {state.get('maxmemory_policy')}). Set noeviction.": (
            state.get("maxmemory_policy", "noeviction") != "noeviction"
        ),
        "Redis does not persist each write, so a crash loses data. Set appendonly yes and appendfsync always.": (
            not state.get("aof_enabled")
        ),
        f"Redis's appendfsync is {state.get('appendfsync')}. Unless it is always, a crash can lose the last writes.": (
            state.get("aof_enabled") and state.get("appendfsync") != "always"
        ),
    }
    return [risk for risk, applies in checks.items() if applies]

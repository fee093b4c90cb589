"""`uncrowd worker`."""

from uncrowd.launcher.roles import run_worker
from uncrowd.launcher.service import check_external_redis
from uncrowd.logs import configure_logging
from uncrowd.settings import load_settings


def worker() -> None:
    """Run a worker alone, on the Redis at UNCROWD_REDIS_URL. It solves plans and admits new jobs."""
    configure_logging("worker")
    settings = load_settings()
    check_external_redis(settings)
    run_worker(settings)

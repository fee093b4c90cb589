"""The application factory."""

from importlib.metadata import version

from fastapi import FastAPI

from uncrowd.api import operations
from uncrowd.api.problems import answer_with_problems
from uncrowd.api.routing import RouteOnRawPath
from uncrowd.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(title="Uncrowd", version=version("uncrowd"), redirect_slashes=False, redoc_url=None)
    app.state.settings = settings
    app.add_middleware(RouteOnRawPath)
    answer_with_problems(app)
    operations.install(app, settings)
    return app

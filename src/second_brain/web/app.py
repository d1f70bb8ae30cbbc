"""Puts the routes and the assets together."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from second_brain.errors import BrainError
from second_brain.web import council_routes, library_routes, note_routes, run_routes
from second_brain.web.refusals import Refusal, refuse

_DESCRIPTION = "The routes behind `brain web`. Later releases may add to them, and keep these working."


def create_app() -> FastAPI:
    """It is served behind a Guard, with `brain`, `closing` and `fixed_folders` in its state."""
    app = FastAPI(
        title="Second Brain page",
        version="v1",
        description=_DESCRIPTION,
        openapi_url="/api/openapi.json",
        # These pages would load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    api = APIRouter(
        prefix="/api",
        # This only describes the token. The Guard checks it, before a body is read.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"default": {"model": Refusal, "description": "One line that names the cause."}},
    )
    for routes in (library_routes, note_routes, council_routes, run_routes):
        api.include_router(routes.router)
    app.include_router(api)
    app.state.council_threads = []
    for kind in (RequestValidationError, HTTPException, BrainError, OSError, Exception):
        app.add_exception_handler(kind, refuse)
    # Windows takes this from its registry, where it is often text/plain, which no browser runs as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app

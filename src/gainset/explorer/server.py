"""Serves the explorer to this machine's browser, and to nothing else."""

import socket
from collections.abc import Callable
from http import HTTPStatus
from importlib.resources import files
from importlib.resources.abc import Traversable
from types import FrameType
from typing import NamedTuple, TypeVar
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gainset.explorer.answers import Explorer, ReplacedError
from gainset.explorer.asking import Asked
from gainset.explorer.guard import SECURITY_HEADERS, Guard
from gainset.explorer.takeaways import ExpiredError
from gainset.explorer.wording import PAGE
from gainset.model.errors import InputError
from gainset.model.messages import Option, printable

LOOPBACK = "127.0.0.1"

Answer = TypeVar("Answer")


class StaticFile(NamedTuple):
    file: Traversable
    media_type: str


_PAGES = files("gainset.explorer") / "pages"
_STATIC_FILE_BY_PATH = {
    "/": StaticFile(_PAGES / "explorer.html", "text/html"),
    "/explorer.js": StaticFile(_PAGES / "explorer.js", "text/javascript"),
    "/requests.js": StaticFile(_PAGES / "requests.js", "text/javascript"),
    "/explorer.css": StaticFile(_PAGES / "explorer.css", "text/css"),
    "/style.css": StaticFile(files("gainset.view") / "static" / "style.css", "text/css"),
}


def listen(port: int) -> socket.socket:
    """A socket that only this machine can reach. Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError):
        raise InputError(
            f"Cannot listen on port {port}. Choose another ", Option("port"), ", or leave it out."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Short answers leave at once.
    return listener


class Server(uvicorn.Server):
    """The explorer's page and answers, behind the guard."""

    def __init__(self, explorer: Explorer, port: int, secret: str) -> None:
        guarded_app = Guard(
            _app(explorer),
            host_names=(LOOPBACK, "localhost"),
            port=port,
            secret=secret,
            open_paths=_STATIC_FILE_BY_PATH.keys(),
        )
        super().__init__(uvicorn.Config(guarded_app, log_level="error", lifespan="off", ws="none"))
        self._explorer = explorer

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._explorer.cancel()  # Or Ctrl-C would wait for the search.
        super().handle_exit(sig, frame)


def _app(explorer: Explorer) -> Starlette:
    static_routes = [_static_route(path, static) for path, static in _STATIC_FILE_BY_PATH.items()]
    api_routes = [
        _api_route("/api/about", explorer.about, _as_json),
        _api_route("/api/products", explorer.products, _as_json),
        _api_route("/api/view", explorer.view, _as_json),
        _api_route("/api/evidence", explorer.evidence, _as_json),
        _api_route("/api/offer", explorer.offer, _as_json),
        _api_route("/api/download", explorer.download, _as_csv_file),
    ]
    return Starlette(routes=static_routes + api_routes)


def _static_route(path: str, static: StaticFile) -> Route:
    def respond(_request: Request) -> Response:
        content = static.file.read_bytes()
        return Response(content, media_type=static.media_type, headers=SECURITY_HEADERS)

    return Route(path, respond)


def _api_route(
    path: str, answer_to: Callable[[Asked], Answer], as_response: Callable[[Answer], Response]
) -> Route:
    """A route that sends the answer to what the address asks, or the error in the page's words."""

    def respond(request: Request) -> Response:
        asked = Asked(parse_qs(request.url.query))
        try:
            answer = answer_to(asked)
        except ReplacedError as error:
            return _as_error(error, HTTPStatus.CONFLICT)
        except ExpiredError as error:
            return _as_error(error, HTTPStatus.GONE)
        except InputError as error:
            return _as_error(error, HTTPStatus.BAD_REQUEST)
        return as_response(answer)

    return Route(path, respond)


def _as_json(answer: object) -> Response:
    return JSONResponse(answer, headers=SECURITY_HEADERS)


def _as_csv_file(content: bytes) -> Response:
    headers = SECURITY_HEADERS | {"Content-Disposition": "attachment"}
    return Response(content, media_type="text/csv", headers=headers)


def _as_error(error: InputError, status: HTTPStatus) -> Response:
    message = printable(" ".join(error.lines(PAGE)))
    return JSONResponse({"error": message}, status_code=status, headers=SECURITY_HEADERS)

"""Serves the explorer to this machine's browser, and to nothing else."""

import socket
from collections.abc import Callable
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from gainset.explorer.answers import PAGE, Explorer, Parameters, ReplacedError
from gainset.model.errors import InputError
from gainset.model.messages import Option

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_OWN = files("gainset.explorer") / "pages"
_PAGES = {
    "/": (_OWN / "explorer.html", "text/html"),
    "/explorer.js": (_OWN / "explorer.js", "text/javascript"),
    "/explorer.css": (_OWN / "explorer.css", "text/css"),
    "/style.css": (files("gainset.view.report") / "style.css", "text/css"),
}


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError):
        raise InputError(
            f"Cannot listen on port {port}. Choose another ", Option("port"), ", or leave it out."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, explorer: Explorer, port: int) -> None:
        super().__init__(
            uvicorn.Config(
                _guarded(_app(explorer), port), log_level="error", lifespan="off", ws="none"
            )
        )
        self._explorer = explorer

    def handle_exit(self, sig: int, frame: Any) -> None:
        self._explorer.cancel()  # Or Ctrl-C would wait for the search.
        super().handle_exit(sig, frame)


def _app(explorer: Explorer) -> Starlette:
    def page(file: Traversable, media: str) -> Callable[[Request], Response]:
        return lambda _: Response(file.read_bytes(), media_type=media, headers=_HEADERS)

    def api(answer: Callable[[Parameters], Any], media: str = "", **headers: str) -> Route:
        def respond(request: Request) -> Response:
            try:
                content = answer(parse_qs(request.url.query))
            except InputError as error:
                return JSONResponse(
                    {"error": PAGE.word(error.message)},
                    409 if isinstance(error, ReplacedError) else 400,
                    _HEADERS,
                )
            return (
                Response(content, 200, _HEADERS | headers, media)
                if media
                else JSONResponse(content, 200, _HEADERS)
            )

        return Route(f"/api/{answer.__name__}", respond)

    attachment = {"Content-Disposition": 'attachment; filename="gainset.csv"'}
    return Starlette(
        routes=[
            *(Route(path, page(*file)) for path, file in _PAGES.items()),
            *map(api, (explorer.summary, explorer.products, explorer.query, explorer.evidence)),
            api(explorer.history, "image/svg+xml"),
            api(explorer.download, "text/csv", **attachment),
        ]
    )


def _guarded(app: ASGIApp, port: int) -> ASGIApp:
    """Another site's page can send requests here, or point its own name at this machine."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Request(scope).headers
        host = headers.get("host")
        own = host in hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        # A link from elsewhere may open the page, which holds no data itself.
        asked_here = scope["path"] == "/" or headers.get("sec-fetch-site", "none") in (
            "none",
            "same-origin",
        )
        refusal = PlainTextResponse("The explorer answers only its own page.", 403)
        await (app if own and asked_here else refusal)(scope, receive, send)

    return guard

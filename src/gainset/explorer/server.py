"""Serves the explorer to this machine's browser, and to nothing else."""

import secrets
import socket
from collections.abc import Callable
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from gainset.explorer.answers import Explorer, ReplacedError
from gainset.explorer.asking import PAGE, Asked
from gainset.model.errors import InputError
from gainset.model.messages import Option, printable

LOOPBACK = "127.0.0.1"
_COOKIE_SECONDS = 90 * 86_400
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
    def __init__(self, explorer: Explorer, port: int, secret: str) -> None:
        super().__init__(
            uvicorn.Config(
                _guarded(_app(explorer), port, secret), log_level="error", lifespan="off", ws="none"
            )
        )
        self._explorer = explorer

    def handle_exit(self, sig: int, frame: Any) -> None:
        self._explorer.cancel()  # Or Ctrl-C would wait for the search.
        super().handle_exit(sig, frame)


def _app(explorer: Explorer) -> Starlette:
    def page(file: Traversable, media: str) -> Callable[[Request], Response]:
        return lambda _: Response(file.read_bytes(), media_type=media, headers=_HEADERS)

    def api(answer: Callable[[Asked], Any], media: str = "", **headers: str) -> Route:
        def respond(request: Request) -> Response:
            try:
                content = answer(Asked(parse_qs(request.url.query)))
            except InputError as error:
                return JSONResponse(
                    {"error": printable(" ".join(error.lines(PAGE)))},
                    409 if isinstance(error, ReplacedError) else 400,
                    _HEADERS,
                )
            return (
                Response(content, 200, _HEADERS | headers, media)
                if media
                else JSONResponse(content, 200, _HEADERS)
            )

        return Route(f"/api/{answer.__name__}", respond)

    attachment = {"Content-Disposition": "attachment"}
    return Starlette(
        routes=[
            *(Route(path, page(*file)) for path, file in _PAGES.items()),
            *map(api, (explorer.about, explorer.products, explorer.view, explorer.evidence)),
            api(explorer.download, "text/csv", **attachment),
        ]
    )


def _guarded(app: ASGIApp, port: int, secret: str) -> ASGIApp:
    """Another site's page can send requests here, or point its own name at this machine."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    cookie = f"gainset-{port}"  # A browser sends a cookie to every port.

    def is_secret(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), secret.encode())

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        headers = request.headers
        host = headers.get("host")
        own = host in hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        # A link from elsewhere may open the page, which holds no data itself.
        asked_here = scope["path"] == "/" or headers.get("sec-fetch-site", "none") in (
            "none",
            "same-origin",
        )
        answer = app
        if not (own and asked_here):
            answer = PlainTextResponse("The explorer answers only its own page.", 403)
        elif scope["path"] == "/" and is_secret(request.query_params.get("secret")):
            answer = RedirectResponse(
                f"/?{request.url.remove_query_params('secret').query}".rstrip("?"), 303, _HEADERS
            )
            answer.set_cookie(cookie, secret, _COOKIE_SECONDS, httponly=True, samesite="strict")
        elif scope["path"] not in _PAGES and not is_secret(
            request.cookies.get(cookie) or request.query_params.get("secret")
        ):
            answer = JSONResponse(
                {"error": "Open the address that gainset explore printed."}, 403, _HEADERS
            )
        await answer(scope, receive, send)

    return guard

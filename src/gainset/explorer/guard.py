"""Lets through only the requests of the explorer's own page, in a browser that has the secret."""

import secrets
from collections.abc import Collection
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_FRONT_PAGE = "/"


class Guard:
    """Stands before the app. The `open_paths` hold no data, and so need no secret."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        host_names: Collection[str],
        port: int,
        secret: str,
        open_paths: Collection[str],
    ) -> None:
        self._app = app
        self._secret = secret
        self._open_paths = open_paths
        # A browser leaves the usual port out of the host.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in host_names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self._responder_for(Request(scope))
        await responder(scope, receive, send)

    def _responder_for(self, request: Request) -> ASGIApp:
        """The app, if the request may reach it; or else a refusal."""
        if not self._is_from_own_page(request):
            return PlainTextResponse(
                "The explorer answers only its own page.", status_code=HTTPStatus.FORBIDDEN
            )
        if request.scope["path"] in self._open_paths:
            return self._app
        # No cookie holds the secret, as a browser sends a host's cookies to every port.
        in_header = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_secret(in_header or request.query_params.get("secret")):
            return self._app
        return JSONResponse(
            {"error": "Open the address that gainset explore printed."},
            status_code=HTTPStatus.FORBIDDEN,
            headers=SECURITY_HEADERS,
        )

    def _is_from_own_page(self, request: Request) -> bool:
        """Whether nothing shows that a page of another site is behind the request."""
        # Another site can point its own name at this machine.
        host = request.headers.get("host")
        if host not in self._hosts:
            return False
        # Its scripts can send requests here.
        origin = request.headers.get("origin")
        if origin is not None and origin != f"http://{host}":
            return False
        # Its links may open the front page, which holds no data, and nothing else.
        if request.scope["path"] == _FRONT_PAGE:
            return True
        return request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")

    def _is_secret(self, given: str | None) -> bool:
        return given is not None and secrets.compare_digest(given.encode(), self._secret.encode())

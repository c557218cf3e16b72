"""Admit only requests from the browser that opened the printed address."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_ADDRESS = "127.0.0.1"
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessMiddleware:
    """Checks `Host`, `Origin` and the token. A token in the query is stored in a cookie for later requests."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self.token = app, token
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK_ADDRESS, "localhost")}
        self.cookie_name = f"derive-{port}"  # a browser shares cookies between ports

    def _is_token(self, candidate: str | None) -> bool:
        return compare_digest((candidate or "").encode(errors="replace"), self.token.encode())

    def _create_rejection(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        if host not in self.hosts:
            return PlainTextResponse("The Host header does not name this server.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The Origin header names another site.", 403)
        if not any(map(self._is_token, (request.query_params.get("token"), request.cookies.get(self.cookie_name)))):
            return PlainTextResponse(
                "The token is missing or invalid. Open the address that `derive serve` printed.\n"
                "رمز الدخول مفقود أو غير صالح. يلزم فتح العنوان الذي طبعه البرنامج عند تشغيله.",
                403,
            )
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        rejection = self._create_rejection(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                if scope["path"].endswith(".svg"):  # a browser requests the icon at each history update
                    headers["Cache-Control"] = "max-age=3600"
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith("/static/") else "no-store")
                if rejection is None and "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self.cookie_name}={self.token}; HttpOnly; Path=/; SameSite=Strict")
            await send(message)

        await (rejection or self.app)(scope, receive, send_with_headers)

"""What every request has to pass, and what every response carries."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from second_brain.listening import bears_token
from second_brain.web.refusals import refusal

LOOPBACK = "127.0.0.1"
LARGEST_BODY = 1_000_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if refused := self._refuse_a_stranger(scope):
            return await refused(scope, receive, send_with_headers)
        # Counted as it arrives, since a chunked body announces no length.
        body = bytearray()
        try:
            async for chunk in Request(scope, receive).stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    too_large = refusal(413, f"The request is larger than {LARGEST_BODY:,} bytes.")
                    return await too_large(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_with_headers)

    def _refuse_a_stranger(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port, so that a forwarded one works. It is the name that a rebinding site cannot fake.
        if host.partition(":")[0].lower() not in (LOOPBACK, "localhost"):
            return refusal(421, f"The Host header must be {LOOPBACK} or localhost.")
        if headers.get("origin") not in (None, f"http://{host}"):
            return refusal(403, "Requests from another origin are refused.")
        if f"{scope['path']}/".startswith("/api/") and not bears_token(scope["headers"], self._token):
            reason = "The token is missing or from an earlier launch. Open the address that `brain web` printed."
            return refusal(401, reason, {"WWW-Authenticate": "Bearer"})
        return None

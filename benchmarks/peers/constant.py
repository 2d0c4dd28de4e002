"""The ceiling for any route on uvicorn: a bare ASGI application that receives the body and returns a constant."""

from starlette.types import Receive, Scope, Send

BODY = b'{"digit":7}'
HEADERS = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(BODY))]


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        while (await receive()).get("more_body"):
            pass
        await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
        await send({"type": "http.response.body", "body": BODY})

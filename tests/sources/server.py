"""A loopback web server that stands for any host, and misbehaves on request.

https://host/path is asked for as /host/path.
"""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

PAGE = b"\n<!DOCTYPE html><html><body>This service has moved.</body></html>"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None
    sent: int = 0


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    ranges: bool = True
    stop_after: int | None = None  # bytes, though the headers promise all
    hang: bool = False  # once stopped


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        """The server is also the proxy, so a request that was not rerouted ends here."""
        self.server.escaped.append(self.path)
        self.send_error(403)

    def do_GET(self):
        self.path = self.path.removeprefix(self.server.stands_for)
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        path, _, query = self.path[1:].partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command,
            unquote(path),
            dict(parse_qsl(query)),
            dict(self.headers),
            json.loads(body) if body else None,
        )
        self.answer(request, self.server.reply_to(request))

    do_POST = do_HEAD = do_GET

    def answer(self, request, reply):
        body, status = reply.body, reply.status
        headers = {"ETag": f'"{hashlib.md5(body).hexdigest()}"'} | reply.headers
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
        same = request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
        if asked and same and reply.ranges and status == 200 and body:
            first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
            status, span = (206, f"{first}-{last}") if first <= last else (416, "*")
            headers["Content-Range"] = f"bytes {span}/{len(body)}"
            body = body[first : last + 1]
        if reply.stop_after != -1:
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            if request.method != "HEAD":
                request.sent = len(body[: reply.stop_after])
                self.wfile.write(body[: reply.stop_after])
        if reply.hang:
            self.server.closing.wait()
        self.close_connection = reply.stop_after is not None


class Server(ThreadingHTTPServer):
    stands_for = ""  # as a proxy, it answers for this address itself

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.faults, self.log, self.escaped = [], [], [], []
        self.closing, self.lock = threading.Event(), threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, address):
        import sys

        if not isinstance(sys.exception(), ConnectionError):  # clients hang up on purpose
            super().handle_error(request, address)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def environment(self):
        """Reroutes every address here, and catches any client that does not go along."""
        proxies = {f"{scheme}_proxy": self.url for scheme in ("http", "https", "all")}
        proxies["no_proxy"] = "127.0.0.1"
        return (
            {"URBAN_THRESHOLDS_ADDRESSES": f"https://={self.url}/ http://={self.url}/"}
            | proxies
            | {name.upper(): value for name, value in proxies.items()}
        )

    def serve(self, pattern, answer):
        """`answer` is a reply, bytes, JSON, or a function of the request and the groups."""
        self.routes.insert(0, (re.compile(pattern), answer))

    def fail(self, text, times=1, after=0, **changes):
        """Change the replies to some requests whose path holds `text`."""
        self.faults.append([text, after, after + times, changes])

    def asked(self, text=""):
        return [request for request in self.log if text in request.path]

    def reply_to(self, request):
        with self.lock:
            self.log.append(request)
            reply = None
            for pattern, answer in self.routes:
                if match := pattern.fullmatch(request.path):
                    reply = answer(request, *match.groups()) if callable(answer) else answer
                    break
            if reply is None:
                reply = Reply(b"<Error><Code>NoSuchKey</Code></Error>", 404)
            elif isinstance(reply, dict | list):
                reply = Reply(json.dumps(reply).encode(), ranges=False)
            elif isinstance(reply, bytes):
                reply = Reply(reply)
            for fault in self.faults:
                if fault[0] in request.path:
                    if fault[1] <= 0 < fault[2]:
                        reply = Reply(**vars(reply) | fault[3])
                    fault[1:3] = fault[1] - 1, fault[2] - 1
            return reply

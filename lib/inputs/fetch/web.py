"""Every request goes through here, to be rerouted, timed out, retried and looked at."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3

from lib.errors import InputError
from lib.inputs.fetch.progress import Progress
from lib.project import package_version

ADDRESSES_VARIABLE = "URBAN_THRESHOLDS_ADDRESSES"
USER_AGENT = f"urban-thresholds/{package_version()}"  # Zenodo wants a name and a version
TIMEOUT = 120.0  # seconds of silence; under load, the MODIS service answers 502 after 60
ATTEMPTS = 6
BACKOFF = 1.0  # seconds, doubled with each failure
LONGEST_WAIT = 900.0
BUSY = {408, 429, *range(500, 600)}
BROKEN = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
    urllib3.exceptions.HTTPError,
)

LEADING_BYTES = {
    "gzip": (b"\x1f\x8b",),
    "zip": (b"PK",),
    "TIFF": (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"),
    "NetCDF": (b"CDF", b"\x89HDF"),
    "JSON": (b"{", b"["),
    "data": (b"",),
}

Result = TypeVar("Result")


class Absent(InputError):
    """The server says that it has no such file."""


class Forbidden(InputError):
    """The server will not hand the file over."""


class Damaged(InputError):
    """The server holds the file, but something else is stored in it."""


class TransientError(Exception):
    """A failure that may pass, after `wait` seconds. `advanced` says that bytes were gained."""

    def __init__(self, cause: str, wait: float = 0, advanced: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.advanced = wait, advanced


def routed(url: str) -> str:
    """An address after the user's `START=REPLACEMENT` pairs, of which the longest start wins."""
    pairs = [pair.partition("=")[::2] for pair in os.environ.get(ADDRESSES_VARIABLE, "").split()]
    if not all("://" in start and "://" in other for start, other in pairs):
        raise InputError(
            f"{ADDRESSES_VARIABLE} must hold pairs such as https://a.org=https://b.org"
        )
    local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    if not local and not any(url.startswith(other) for _, other in pairs):
        for start, other in sorted(pairs, key=lambda pair: -len(pair[0])):
            if url.startswith(start):
                return other + url.removeprefix(start)
    return url


def shown(url: str) -> str:
    """An address without its password or signature, fit for a message or a record."""
    url = re.sub(r"//[^/@]*@", "//", url, count=1)
    signed = re.search(r"[?&][\w-]*(sig|signature|token|key)=", url, re.IGNORECASE)
    return url.partition("?")[0] if signed else url


def refuse_wrong_kind(head: bytes, kind: str, url: str) -> None:
    """Status 200 proves nothing: servers send it with error pages and with empty bodies."""
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        content = "nothing"
    elif re.match(rb"(<\?xml.*?>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body)", text, re.I):
        content = "a web page"
    elif not text.startswith(LEADING_BYTES[kind]):
        content = "something else"
    else:
        return
    raise InputError(
        f"{shown(url)} answered with {content} where {kind} was expected. The service may have "
        "moved, or a login page may be in the way."
    )


def describe(error: BaseException | None) -> str:
    """A failure in words. The libraries' own messages repeat the address with its token."""
    if isinstance(error, requests.RequestException) and error.args:
        error = getattr(error.args[0], "reason", error.args[0])  # urllib3's error inside it
    if isinstance(error, urllib3.exceptions.NewConnectionError | urllib3.exceptions.ProxyError):
        return "no connection"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "no answer in time"
    if isinstance(error, urllib3.exceptions.SSLError):
        return "no trusted certificate"
    return "a broken reply"


def state_of(response: requests.Response) -> str:
    """What a server calls this state of a file, or "" if it does not say."""
    tag = response.headers.get("ETag", "W/")
    return response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag


class _Session(requests.Session):
    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        # Here, so that redirects and links in replies are rerouted too.
        request.url = routed(request.url or "")
        options["proxies"] = requests.utils.get_environ_proxies(request.url)
        return super().send(request, **options)


def _asked_wait(response: requests.Response) -> float:
    """The seconds that a reply asks for before the next request."""
    headers = response.headers
    with suppress(KeyError, ValueError, urllib3.exceptions.InvalidHeader):
        if not response.ok and "Retry-After" in headers:
            return urllib3.Retry().parse_retry_after(headers["Retry-After"])
        if headers.get("X-RateLimit-Remaining") == "0":
            return max(float(headers["X-RateLimit-Reset"]) - time.time(), 0)
    return 0


def _explanation(response: requests.Response, url: str) -> str:
    """What a server says is wrong with a request, unless it might repeat a signature."""
    with suppress(*BROKEN):
        body = response.raw.read(4096, decode_content=True).decode(errors="replace")
        words = " ".join(re.sub(r"<[^>]*>|[\x00-\x1f]", " ", body).split())[:200].rstrip(".")
        if words and all(shown(address) == address for address in (url, response.url)):
            return f" ({words})"
    return ""


@dataclass
class Web:
    """A connection. `tell` is given each line of progress. If not `patient`, it tries once."""

    tell: Callable[[str], None] = lambda line: None
    patient: bool = True
    progress: Progress | None = None  # shared by connections that download side by side
    _session: requests.Session = field(default_factory=_Session, repr=False)
    _not_before: float = 0

    def send(self, url: str, method: str = "GET", **options: Any) -> requests.Response:
        """One attempt at a reply, with its body unread. It belongs inside `persist`."""
        self._pause(self._not_before - time.monotonic(), url, "its rate limit is used up")
        headers = {"User-Agent": USER_AGENT} | options.pop("headers", {})
        response = self._session.request(
            method, url, headers=headers, stream=True, timeout=(15, TIMEOUT), **options
        )
        status = response.status_code
        if status < 400 or status == 416:
            self._not_before = time.monotonic() + _asked_wait(response)
            return response
        with response:
            reason = _explanation(response, url) if status == 400 else ""
        if status in BUSY:
            raise TransientError(f"status {status}", _asked_wait(response))
        kind = {403: Forbidden, 404: Absent, 410: Absent}.get(status, InputError)
        raise kind(f"{shown(url)} answered with status {status}{reason}.")

    def persist(self, attempt: Callable[[], Result], url: str) -> Result:
        """Repeat an attempt that meets no server, a busy one or a broken reply."""
        failures = 0
        while True:
            try:
                return attempt()
            except TransientError as error:
                failure = error
            except BROKEN as error:
                failure = TransientError(describe(error))
            except requests.RequestException as error:
                cause = type(error).__name__
                raise InputError(f"Could not fetch {shown(url)} ({cause}).") from None
            failures = 1 if failure.advanced else failures + 1
            if failures >= ATTEMPTS or not self.patient:
                raise InputError(
                    f"Could not fetch {shown(url)} ({failure}). Check the connection; the same "
                    "command goes on from here."
                )
            self._pause(max(BACKOFF * 2 ** (failures - 1), failure.wait), url, str(failure))

    def _pause(self, seconds: float, url: str, cause: str) -> None:
        host = urlsplit(url).hostname
        if seconds > LONGEST_WAIT:
            raise InputError(f"{host} asks for a pause of {seconds / 60:.0f} minutes. Rerun then.")
        if seconds > 0:
            self.tell(f"{host}: {cause}; waiting {seconds:.0f} s")
            time.sleep(seconds)

    def json(self, url: str, method: str = "GET", **options: Any) -> Any:
        """A reply's JSON."""

        def attempt() -> Any:
            body = self.send(url, method, headers={"Accept": "application/json"}, **options).content
            refuse_wrong_kind(body[:512], "JSON", url)
            try:
                return json.loads(body)
            except ValueError:
                raise TransientError("a broken reply") from None

        return self.persist(attempt, url)

    def sample(self, url: str, kind: str) -> requests.Response:
        """Look at a file's first bytes. The reply's status is 206 if its server sends ranges."""
        wanted = {"Range": "bytes=0-511", "Accept-Encoding": "identity"}
        if kind == "JSON":  # or a service may answer in XML or HTML
            wanted["Accept"] = "application/json"

        def attempt() -> tuple[requests.Response, bytes]:
            with self.send(url, headers=wanted) as response:
                return response, response.raw.read(512, decode_content=kind != "gzip")

        response, head = self.persist(attempt, url)
        try:
            refuse_wrong_kind(b"" if response.status_code == 416 else head, kind, url)
        except InputError as error:
            if response.status_code in (206, 416):  # a login page does not come in ranges
                raise Damaged(str(error)) from None
            raise
        return response

"""Every request goes through here, to be rerouted, timed out, retried and looked at."""

import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3

from lib.errors import InputError

ADDRESSES_VARIABLE = "URBAN_THRESHOLDS_ADDRESSES"
TIMEOUT = 120.0  # seconds of silence; the MODIS service can think for 40
ATTEMPTS = 6
FIRST_WAIT = 1.0
LONGEST_WAIT = 900.0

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


class Damaged(InputError):
    """The server holds the file, but something else is stored in it."""


class Passing(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, wait: float | None = None, advanced: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.advanced = wait, advanced


BROKEN = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
    urllib3.exceptions.HTTPError,
)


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
        found = "nothing"
    elif re.match(rb"(<\?xml.*?>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body)", text, re.I):
        found = "a web page"
    elif not text.startswith(LEADING_BYTES[kind]):
        found = "something else"
    else:
        return
    raise InputError(
        f"{shown(url)} answered with {found} where {kind} was expected. The service may have "
        "moved, or a login page may be in the way."
    )


def describe(error: Exception) -> str:
    """A failure in words. The libraries' own messages repeat the address with its token."""
    if isinstance(error, Passing):
        return str(error)
    if isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        return "no answer in time"
    if isinstance(error, requests.exceptions.SSLError):
        return "no trusted certificate"
    return "no connection" if isinstance(error, requests.ConnectionError) else "a broken reply"


class _Session(requests.Session):
    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        # Here, so that redirects and links in replies are rerouted too.
        request.url = routed(request.url or "")
        options["proxies"] = requests.utils.get_environ_proxies(request.url)
        return super().send(request, **options)


def _asked_wait(response: requests.Response) -> float | None:
    headers = response.headers
    try:
        if response.status_code >= 400 and "Retry-After" in headers:
            return urllib3.Retry().parse_retry_after(headers["Retry-After"])
        if headers.get("X-RateLimit-Remaining") == "0":
            return max(float(headers["X-RateLimit-Reset"]) - time.time(), 0)
    except (KeyError, ValueError, urllib3.exceptions.InvalidHeader):
        pass
    return None


@dataclass
class Web:
    """A connection. `tell` is given each line of progress."""

    tell: Callable[[str], None] = lambda line: None
    patient: bool = True
    _session: requests.Session = field(default_factory=_Session, repr=False)
    _not_before: float = 0

    def send(self, url: str, method: str = "GET", **options: Any) -> requests.Response:
        """One attempt, with the body unread. Call it inside `persist`."""
        self._pause(self._not_before - time.monotonic(), url, "its rate limit is used up")
        headers = {"User-Agent": "urban-thresholds"} | options.pop("headers", {})
        timeout = TIMEOUT if self.patient else min(TIMEOUT, 20)
        response = self._session.request(
            method,
            url,
            headers=headers,
            stream=True,
            timeout=(min(timeout, 15), timeout),
            **options,
        )
        status, wait = response.status_code, _asked_wait(response)
        if status < 400 or status == 416:
            self._not_before = time.monotonic() + (wait or 0)
            return response
        response.close()
        if status in (408, 429) or status >= 500:
            raise Passing(f"status {status}", wait)
        kind = Absent if status in (404, 410) else InputError
        raise kind(f"{shown(url)} answered with status {status}.")

    def persist(self, attempt: Callable[[], Result], url: str) -> Result:
        """Try until it works, waiting twice as long each time, or as long as the server asks."""
        failures = 0
        while True:
            try:
                return attempt()
            except (Passing, *BROKEN) as error:
                failure = error if isinstance(error, Passing) else Passing(describe(error))
            except requests.RequestException as error:
                raise InputError(
                    f"Could not fetch {shown(url)} ({type(error).__name__})."
                ) from None
            failures = 1 if failure.advanced else failures + 1
            if failures >= (ATTEMPTS if self.patient else 1):
                raise InputError(
                    f"Could not fetch {shown(url)} ({failure}). Check the connection; the same "
                    "command goes on from here."
                )
            wait = max(FIRST_WAIT * 2 ** (failures - 1), failure.wait or 0)
            self._pause(wait, url, str(failure))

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
                raise Passing("a broken reply") from None

        return self.persist(attempt, url)

    def peek(self, url: str, kind: str) -> requests.Response:
        """One attempt at a file's first bytes. The status is 206 if its server sends ranges."""
        wanted = {"Range": "bytes=0-511", "Accept-Encoding": "identity"}
        with self.send(url, headers=wanted | accepting(kind)) as response:
            head = response.raw.read(512, decode_content=kind != "gzip")
        try:
            refuse_wrong_kind(b"" if response.status_code == 416 else head, kind, url)
        except InputError as error:
            if response.status_code in (206, 416):  # a login page does not come in ranges
                raise Damaged(str(error)) from None
            raise
        return response


def accepting(kind: str) -> dict[str, str]:
    """The header that keeps a service from answering in XML or HTML."""
    return {"Accept": "application/json"} if kind == "JSON" else {}

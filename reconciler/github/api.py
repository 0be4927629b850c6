"""Requests to GitHub: one at a time, patient with rate limits, and only ever to its own address."""

from collections.abc import Callable, Iterator
from time import sleep, time
from typing import Any, TypeVar

import httpx

from reconciler.model.errors import WowbitsError

_T = TypeVar("_T")

TIMEOUT = 30.0
TRIES = 5
_LONGEST_WAIT = 900
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": "wowbits",
}


class ApiError(WowbitsError):
    pass


class Unanswered(ApiError):
    """GitHub may or may not have done what was asked."""


class Api:
    def __init__(self, url: str, graphql_url: str, token: str, log: Callable[[str], None]) -> None:
        self.url, self.graphql_url, self._log = url.rstrip("/"), graphql_url, log
        # On a redirect to another host, httpx leaves the token behind.
        self._client = httpx.Client(
            headers=_HEADERS | {"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            follow_redirects=True,
        )
        self._has_written = False

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **query: str) -> Any:
        return _data(self._insist("GET", str(httpx.URL(self.url + path, params=query))))

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        """Every item of a list, from all of its pages."""
        url = str(httpx.URL(self.url + path, params={**query, "per_page": "100"}))
        while url:
            if not url.startswith(f"{self.url}/"):
                raise ApiError(f"GitHub's next page of {path} is not under {self.url}.")
            response = self._insist("GET", url)
            yield from _data(response)
            url = response.links.get("next", {}).get("url", "")

    def query(self, text: str) -> Any:
        reply = _data(self._insist("POST", self.graphql_url, {"query": text}))
        if errors := reply.get("errors"):
            raise ApiError(f"GitHub refused a GraphQL query: {errors[0].get('message')}")
        return reply["data"]

    def edit(self, path: str, **fields: str) -> Any:
        self._pace()
        return _data(self._insist("PATCH", self.url + path, fields))

    def create(self, path: str, **fields: str) -> Any:
        """Raises `Unanswered` rather than try again, as that could create a second one."""
        self._pace()
        return _data(self._send("POST", self.url + path, fields))

    def retrying(self, attempt: Callable[[], _T]) -> _T:
        """Make the attempt again, after a pause, for as long as GitHub leaves it unanswered."""
        for tried in range(1, TRIES):
            try:
                return attempt()
            except Unanswered as error:
                self._wait(2**tried, str(error))
        try:
            return attempt()
        except Unanswered as error:
            raise ApiError(f"{error} Gave up after {TRIES} tries; run the job again.") from None

    def _insist(self, method: str, url: str, body: Any = None) -> httpx.Response:
        """For a request that does no harm when it is carried out twice."""
        return self.retrying(lambda: self._send(method, url, body))

    def _send(self, method: str, url: str, body: Any) -> httpx.Response:
        request = f"{method} {httpx.URL(url).path}"
        for tried in range(1, TRIES + 1):
            try:
                response = self._client.request(method, url, json=body)
            except httpx.HTTPError as error:
                raise Unanswered(f"GitHub did not answer {request}: {error}.") from None
            if response.is_success:
                return response
            if (seconds := _limited_for(response, tried)) is None:
                raise _failure(request, response)
            if tried == TRIES or seconds > _LONGEST_WAIT:
                break
            self._wait(seconds, "GitHub's rate limit was reached.")
        raise ApiError(
            f"GitHub's rate limit keeps refusing {request}. "
            f"Run the job again in {seconds:.0f} seconds or more."
        )

    def _pace(self) -> None:
        if self._has_written:
            sleep(1)  # as GitHub asks between writes
        self._has_written = True

    def _wait(self, seconds: float, reason: str) -> None:
        self._log(f"{reason} Trying again in {seconds:.0f} s.")
        sleep(seconds)


def _limited_for(response: httpx.Response, tried: int) -> float | None:
    """How long a rate limit asks us to wait. None for any other refusal, such as a permission."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time() + 1)
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return 60.0 * tried
    return None


def _failure(request: str, response: httpx.Response) -> ApiError:
    try:
        said = f" ({response.json()['message']})"
    except (ValueError, KeyError, TypeError):
        said = ""
    message = f"GitHub answered {request} with {response.status_code}{said}."
    if response.is_server_error:
        return Unanswered(message)
    if response.status_code == 401:
        message += " Check GITHUB_TOKEN."
    elif response.status_code in (403, 404):
        needed = "`pull-requests: write`, or for drift `issues: write`"
        message += f" The job's `permissions` need `contents: read` and {needed}."
    return ApiError(message)


def _data(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ApiError(
            f"The answer from {response.url.host} is not JSON. Check GITHUB_API_URL and "
            "GITHUB_GRAPHQL_URL."
        ) from None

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
    code = "github-api"


class Unanswered(ApiError):
    """GitHub may or may not have done what was asked."""


class Missing(ApiError):
    """It is not there, or the token may not see it."""


class Api:
    """A `shape` is what the caller will read: a type, or a dict or one-item list of shapes."""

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

    def get(self, path: str, shape: Any, **query: str) -> Any:
        return _data(self._insist("GET", str(httpx.URL(self.url + path, params=query))), shape)

    def pages(self, path: str, shape: Any, **query: str) -> Iterator[Any]:
        """Every item of a list, from all of its pages."""
        url = str(httpx.URL(self.url + path, params={**query, "per_page": "100"}))
        while url:
            if not url.startswith(f"{self.url}/"):
                raise ApiError(f"GitHub's next page of {path} is not under {self.url}.")
            response = self._insist("GET", url)
            yield from _data(response, [shape])
            url = response.links.get("next", {}).get("url", "")

    def query(self, text: str, shape: Any) -> Any:
        response = self._insist("POST", self.graphql_url, {"query": text})
        if _data(response, dict).get("errors"):
            first, *_ = _data(response, {"errors": [{"message": str}]})["errors"]
            raise ApiError(f"GitHub refused a GraphQL query: {first['message']}")
        return _data(response, {"data": shape})["data"]

    def edit(self, path: str, **fields: str) -> Any:
        self._pace()
        return _data(self._insist("PATCH", self.url + path, fields), dict)

    def create(self, path: str, **fields: str) -> Any:
        """Raises `Unanswered` rather than try again, as that could create a second one."""
        self._pace()
        return _data(self._send("POST", self.url + path, fields), dict)

    def retrying(self, attempt: Callable[[], _T]) -> _T:
        """Make the attempt again, after a pause, for as long as GitHub leaves it unanswered."""
        for tried in range(1, TRIES):
            try:
                return attempt()
            except Unanswered as error:
                self.wait(2**tried, str(error))
        try:
            return attempt()
        except Unanswered as error:
            raise ApiError(f"{error} Gave up after {TRIES} tries; run the job again.") from None

    def wait(self, seconds: float, reason: str) -> None:
        self._log(f"{reason} Trying again in {seconds:.0f} s.")
        sleep(seconds)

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
            self.wait(seconds, "GitHub's rate limit was reached.")
        raise ApiError(
            f"GitHub's rate limit keeps refusing {request}. "
            f"Run the job again in {seconds:.0f} seconds or more."
        )

    def _pace(self) -> None:
        if self._has_written:
            sleep(1)  # as GitHub asks between writes
        self._has_written = True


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
    return Missing(message) if response.status_code == 404 else ApiError(message)


def _data(response: httpx.Response, shape: Any) -> Any:
    try:
        data = response.json()
    except ValueError:
        raise ApiError(
            f"The answer from {response.url.host} is not JSON. Check GITHUB_API_URL and "
            "GITHUB_GRAPHQL_URL."
        ) from None
    if not _fits(data, shape):
        raise ApiError(
            f"The answer to {response.request.method} {response.url.path} is not what GitHub's API "
            "describes. Run the job again, or check GITHUB_API_URL and GITHUB_GRAPHQL_URL."
        )
    return data


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    return isinstance(value, shape)

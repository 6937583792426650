"""Downloading one file, with patience for a server that a whole class is asking at once."""

import functools
import logging
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from sagelib.errors import UserError
from sagelib.storage.files import atomic, file_hash, saving

log = logging.getLogger(__name__)

TIMEOUT = 10  # seconds of silence before a download is given up
RETRIES: dict[str, Any] = {
    "status_forcelist": (429, 500, 502, 503, 504),
    "total": 8,
    "connect": 1,  # so that a computer with no network soon goes on without
    "read": 2,
    "other": 1,
    "backoff_factor": 1,  # the waits double, up to a minute, unless the server names its own in Retry-After
    "backoff_max": 60,
    "backoff_jitter": 1,
    "retry_after_max": 300,
    "raise_on_status": False,
}


def download(url: str, target: Path, sha256: str) -> None:
    """Save `url` as `target`, whole and with the right hash or not at all."""
    import requests

    with saving(target), atomic(target) as new:
        try:
            with _session().get(url, stream=True, timeout=TIMEOUT) as answer, new.open("wb") as file:
                answer.raise_for_status()
                file.writelines(answer.iter_content(2**20))
        except requests.HTTPError as error:
            raise UserError(f"{url} answered {str(error).partition(' for url')[0]}.{about_proxy()}") from None
        except (requests.RequestException, ValueError) as error:  # the second is for a proxy of an unknown kind
            raise UserError(f"{url} could not be downloaded ({type(error).__name__}).{about_proxy()}") from None
        if file_hash(new) != sha256:
            raise UserError(f"{url} did not have the expected hash, and was discarded.")


def about_proxy() -> str:
    """Return a sentence on each proxy that a download may have used. A password in its address is left out."""
    sentences = []
    for scheme, address in getproxies().items():
        if scheme in ("all", "https", "http"):
            kind, _, rest = address.rpartition("://")
            what = "a SOCKS proxy" if kind.startswith("socks") else "a proxy"
            remedy = (
                "check that it is running" if kind in ("", "http", "https", "socks5h") else "write it as socks5h://"
            )
            sentences.append(f" {scheme.upper()}_PROXY names {what}, {rest.rpartition('@')[2]}; {remedy}, or unset it.")
    return "".join(sentences)


@functools.cache
def _session() -> Any:
    """Return the one session, whose connections serve many files."""
    import requests
    import urllib3

    class Retry(urllib3.Retry):
        def sleep(self, response: Any = None) -> None:
            if response and len(self.history) == 3:
                log.warning("The server is busy (%d), so the download waits and tries again.", response.status)
            super().sleep(response)

    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=Retry(**RETRIES)))
    return session

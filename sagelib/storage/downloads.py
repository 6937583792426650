"""Downloading one file."""

import logging
from pathlib import Path

from sagelib.errors import UserError
from sagelib.hub import TIMEOUT
from sagelib.storage.files import atomic


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save `url` as `target`, whole and with the right hash or not at all."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with atomic(target) as new:
            pooch.retrieve(url, sha256, new.name, new.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
    except requests.HTTPError as error:
        raise UserError(f"{url} answered {str(error).partition(' for url')[0]}.") from None
    except requests.RequestException as error:
        raise UserError(f"{url} could not be downloaded ({type(error).__name__}).") from None
    except OSError as error:
        raise UserError(f"{target} could not be written ({error.strerror}).") from None
    except ValueError:
        raise UserError(f"{url} did not have the expected hash, and was discarded.") from None

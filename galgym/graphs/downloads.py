"""The data folder, and fetching the files that it lacks."""

import hashlib
import os
from pathlib import Path

from galgym.errors import InputError
from galgym.files import written_whole

TIMEOUT_SECONDS = 30


def data_folder() -> Path:
    """`$GALGYM_DATA`, or else `galgym/data` in the user's cache folder."""
    if chosen := os.environ.get("GALGYM_DATA"):
        return Path(chosen).expanduser().absolute()
    import pooch

    return pooch.os_cache("galgym") / "data"


def git_blob_hash(content: bytes) -> str:
    """The id under which git, and so the publisher's repository, stores these bytes."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def download(url: str, blob_hash: str, target: Path) -> None:
    """Put the file at `target` only once it is whole and checked, so that processes may race for it."""
    import pooch
    import requests

    by_hand = f"download {url} and save it as {target}"
    try:
        with written_whole(target) as draft, draft.open("w+b") as file:
            pooch.get_logger().info("Downloading %s to %s", url, target.parent)
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)(url, file, None)
            file.seek(0)
            if git_blob_hash(file.read()) != blob_hash:
                raise InputError(f"{target.name} arrived damaged (wrong hash); try again, or {by_hand}")
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise InputError(f"{target.name} could not be fetched ({cause}); try again, or {by_hand}") from None
    except OSError as error:
        raise InputError(
            f"{target.name} is missing and {target.parent} cannot be written ({error.strerror}); "
            f"point GALGYM_DATA to a folder that can, or {by_hand}"
        ) from None

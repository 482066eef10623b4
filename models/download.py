"""Fetching a model into the Hugging Face cache. The hub's own downloader can neither be cancelled nor resume.

Its session and its retries carry the bytes, so its proxies, certificates and logins apply.
"""

import hashlib
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, hf_raise_for_status
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers, http_stream_backoff
from tqdm import tqdm

from .catalogue import Model
from .whole_files import CONFIG, is_whole

# Progress is reported this often, in seconds, whether or not anything arrives.
REPORT_SECONDS = 0.25
PARTIAL_CONTENT, PAST_THE_END = 206, 416
STATUS_CAUSES = {
    401: "the server wants a login",
    403: "the server refused access",
    404: "the server does not have it",
    407: "the proxy wants a login",
    429: "the server is too busy",
}

# Gets the bytes on disk, their total, and the bytes a second. It may raise to cancel.
DownloadProgress = Callable[[int, int, float], None]


def download(model: Model, progress: DownloadProgress | None = None) -> Path:
    """The model's folder. What has arrived is kept, and a later call carries on from there."""
    transfer, start = _Transfer(model), time.monotonic()
    # A daemon, so that a cancelled command does not wait for a server that has stalled.
    Thread(target=transfer.run, daemon=True).start()
    try:
        with tqdm(desc=model.name, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            while not wait([transfer.outcome], REPORT_SECONDS).done:
                bar.total = transfer.total
                bar.update(transfer.done - bar.n)
                if progress:
                    progress(transfer.done, transfer.total, transfer.received / (time.monotonic() - start))
    finally:
        transfer.stopped.set()
    return transfer.outcome.result()


def cause_of(error: BaseException) -> str:
    """Why a download failed, in plain words."""
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"{STATUS_CAUSES.get(status, 'the server failed')}: error {status}"
    if earlier := error.__cause__ or error.__context__:
        return cause_of(earlier)
    if isinstance(error, TimeoutError):
        return "the server did not answer in time"
    return getattr(error, "strerror", None) or str(error).rstrip(".") or type(error).__name__


class _Transfer:
    """done, total: bytes of the weights. received: those of them that came in this transfer."""

    def __init__(self, model: Model) -> None:
        assert model.repository
        self.model, self.repository = model, model.repository
        self.stopped, self.outcome = Event(), Future[Path]()
        self.done, self.total, self.received = 0, model.megabytes * 10**6, 0
        self.cache = Path(constants.HF_HUB_CACHE, f"models--{model.repository.replace('/', '--')}")

    def run(self) -> None:
        try:
            self.outcome.set_result(self._fetch_model())
        except Exception as error:
            self.outcome.set_exception(error)

    def _fetch_model(self) -> Path:
        url = hf_hub_url(self.repository, self.model.weights, revision=self.model.revision)
        # The hub's own limit for this request may be set higher than a socket can count.
        describe = partial(get_hf_file_metadata, url, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        try:
            about = describe()
        except HfHubHTTPError:
            # A busy server is waited for. With no connection at all, that would only delay the message.
            about = describe(retry_on_errors=True)
        commit = self.model.revision or about.commit_hash or "main"
        folder = self.cache / "snapshots" / Path(commit).name
        folder.mkdir(parents=True, exist_ok=True)
        # A large file's tag is its SHA-256.
        checksum = about.etag if len(about.etag or "") == 64 else None
        with FileLock(self.cache / "blobs" / "depth-boost.lock"):
            self._fetch_file(commit, folder / self.model.weights, checksum)
            # This comes last, since it is what marks a folder as a model.
            self._fetch_file(commit, folder / CONFIG, None)
        if not self.model.revision:
            (self.cache / "refs").mkdir(exist_ok=True)
            (self.cache / "refs" / "main").write_text(folder.name)
        return folder

    def _fetch_file(self, commit: str, target: Path, checksum: str | None) -> None:
        if is_whole(target):
            return
        url = hf_hub_url(self.repository, target.name, revision=commit)
        part = self.cache / "blobs" / f"{target.parent.name}-{target.name}.incomplete"
        part.touch()
        while True:
            before = part.stat().st_size
            try:
                self._append(url, part, before)
            except Exception:  # Each release of the hub has its own HTTP client, with its own errors.
                # A broken connection is tried again for as long as each try brings something.
                if self.stopped.is_set() or part.stat().st_size <= before:
                    raise
            else:
                break
        if not is_whole(part, target.suffix) or (checksum and _sha256(part) != checksum):
            part.unlink()
            raise OSError("it arrived damaged")
        part.replace(target)

    def _append(self, url: str, part: Path, start: int) -> None:
        headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
        with http_stream_backoff("GET", url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as response:
            if response.status_code == PAST_THE_END:
                return
            hf_raise_for_status(response)
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise OSError("a web page came in its place, such as a network's login page")
            with part.open("ab" if response.status_code == PARTIAL_CONTENT else "wb") as file:
                is_weights = self.model.weights in part.name
                if is_weights and "Content-Length" in response.headers:
                    self.total = file.tell() + int(response.headers["Content-Length"])
                for chunk in response.iter_bytes():
                    self.received += file.write(chunk)
                    if is_weights:
                        self.done = file.tell()
                    if self.stopped.is_set():
                        raise InterruptedError


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

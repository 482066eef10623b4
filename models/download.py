"""Fetching a model into the Hugging Face cache. The hub's own downloader can neither be cancelled nor resume."""

import hashlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

import requests
from filelock import FileLock
from huggingface_hub import HfFileMetadata, constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import build_hf_headers
from tqdm import tqdm

from .catalogue import Model

# Progress is reported this often, in seconds, whether or not anything arrives.
REPORT_SECONDS = 0.25
CHUNK_BYTES = 1 << 16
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
    transfer, start, pool = _Transfer(model), time.monotonic(), ThreadPoolExecutor(1)
    task = pool.submit(transfer.run)
    try:
        with tqdm(desc=model.name, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            while not wait([task], REPORT_SECONDS).done:
                bar.total = transfer.total
                bar.update(transfer.done - bar.n)
                if progress:
                    progress(transfer.done, transfer.total, transfer.received / (time.monotonic() - start))
    finally:
        transfer.stopped.set()
        pool.shutdown(wait=False)
    return task.result()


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
        self.model, self.repository, self.stopped = model, model.repository, Event()
        self.done, self.total, self.received = 0, model.megabytes * 10**6, 0
        self.cache = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=model.repository, repo_type="model"))

    def run(self) -> Path:
        commit = self.model.revision or self._about(self.model.weights, None)[1].commit_hash or "main"
        folder = self.cache / "snapshots" / Path(commit).name
        # The configuration comes last, since it is what marks a folder as a model.
        for name in (self.model.weights, "config.json"):
            url, about = self._about(name, commit)
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.cache / "blobs" / "depth-boost.lock"):
                if not (folder / name).exists():
                    self._fetch(url, about, folder / name)
        if not self.model.revision:
            (self.cache / "refs").mkdir(exist_ok=True)
            (self.cache / "refs" / "main").write_text(folder.name)
        return folder

    def _about(self, name: str, commit: str | None) -> tuple[str, HfFileMetadata]:
        url = hf_hub_url(self.repository, name, revision=commit)
        return url, get_hf_file_metadata(url)

    def _fetch(self, url: str, about: HfFileMetadata, target: Path) -> None:
        part, size = self.cache / "blobs" / f"{target.parent.name}-{target.name}.incomplete", about.size or 0
        part.touch()
        while (before := part.stat().st_size) < size:
            try:
                self._append(url, part, before, size)
            except requests.RequestException:
                # A broken connection is tried again for as long as each try brings something.
                if part.stat().st_size <= before:
                    raise
            if part.stat().st_size <= before:
                raise OSError("the server sent only part of it")
        # A large file's tag is its SHA-256.
        if not size or part.stat().st_size != size or (len(about.etag or "") == 64 and _sha256(part) != about.etag):
            part.unlink()
            raise OSError("it arrived damaged")
        part.replace(target)

    def _append(self, url: str, part: Path, start: int, size: int) -> None:
        headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
        with requests.get(url, headers=headers, stream=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as response:
            response.raise_for_status()
            with part.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
                for chunk in response.iter_content(CHUNK_BYTES):
                    self.received += file.write(chunk)
                    if self.model.weights in part.name:
                        self.done, self.total = file.tell(), size
                    if self.stopped.is_set():
                        raise InterruptedError


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()

"""Pretrained network files: their location on disk, checksum verification, and download from the makers' hub."""

import hashlib
import os
import ssl
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from nearkin.errors import Unavailable
from nearkin.runtime.atomic_file import open_atomically
from nearkin.runtime.model_registry import compute_checksum
from nearkin.settings import Settings

DEFAULT_HUB_URL = "https://huggingface.co"
READ_TIMEOUT_S = 10  # between two chunks, so a slow download of any length succeeds


@dataclass(frozen=True, slots=True)
class WeightsFile:
    """A file in the weights directory, pinned by its SHA-256."""

    filename: str
    sha256: str


@dataclass(frozen=True, slots=True)
class HubFile(WeightsFile):
    """A weights file that a hub `repository` serves at the commit `revision`."""

    repository: str
    revision: str


@dataclass(frozen=True, slots=True)
class WeightsSet:
    """The `files` of one feature. `description` names them in messages, such as "the face networks".

    `workaround` is a sentence on what works without them. `alternative_files` are another packaging of the same
    network, which is used if it is on disk and is never downloaded.
    """

    description: str
    files: tuple[HubFile, ...]
    workaround: str
    alternative_files: tuple[WeightsFile, ...] = ()

    def is_present(self, settings: Settings) -> bool:
        """Return whether the files are on disk, without reading them."""
        return _are_readable(get_weights_directory(settings), self._select_files(settings))

    def locate_files(self, settings: Settings) -> list[Path]:
        """Return the verified paths, in the order of `files` or `alternative_files`. Never downloads."""
        directory, files = get_weights_directory(settings), self._select_files(settings)
        for file in files:
            if not _are_readable(directory, (file,)):
                raise self.build_error("weights_missing", f"{file.filename} is not in {directory}")
            if compute_checksum(directory / file.filename) != file.sha256:
                raise self.build_error(
                    "weights_damaged", f"{file.filename} in {directory} has the wrong checksum"
                )
        return [directory / file.filename for file in files]

    def pull_files(self, settings: Settings) -> list[Path]:
        """Download each file that is missing or corrupt, and return the verified paths."""
        try:
            return self.locate_files(settings)
        except Unavailable:
            directory = get_weights_directory(settings)
        for file in self.files:
            if not (path := directory / file.filename).is_file() or compute_checksum(path) != file.sha256:
                try:
                    _download_file(file, path)
                except _DownloadError as error:
                    raise self._build_download_error(str(error), directory) from error
        return self.locate_files(settings)

    def build_error(self, code: str, cause: str) -> Unavailable:
        """Build the error for a request that needs these weights."""
        return Unavailable(
            code,
            f"Cannot load {self.description}: {cause}. Run `nearkin weights pull` on the server. {self.workaround}",
        )

    def _build_download_error(self, cause: str, directory: Path) -> Unavailable:
        sources = " and ".join(
            f"{file.filename} from {DEFAULT_HUB_URL}/{file.repository}" for file in self.files
        )
        return Unavailable(
            "download_failed",
            f"Cannot download {self.description}: {cause}. Fetch {sources}, and put the files in {directory}, "
            "or in the directory that NEARKIN_WEIGHTS_DIR names.",
        )

    def _select_files(self, settings: Settings) -> tuple[WeightsFile, ...]:
        directory = get_weights_directory(settings)
        has_alternative = self.alternative_files and _are_readable(directory, self.alternative_files)
        return (
            self.alternative_files
            if has_alternative and not _are_readable(directory, self.files)
            else self.files
        )


def get_weights_directory(settings: Settings) -> Path:
    return settings.weights_dir or platformdirs.user_cache_path("nearkin") / "weights"


class _DownloadError(Exception):
    """The message is the cause, as a clause."""


def _are_readable(directory: Path, files: tuple[WeightsFile, ...]) -> bool:
    return all(os.access(directory / file.filename, os.R_OK) for file in files)


def _download_file(file: HubFile, path: Path) -> None:
    """Stream `file` to `path` with one anonymous request. The hub's own client would send the user's token."""
    import httpx2  # slow to import, and needed once per installation

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise _DownloadError("HF_HUB_OFFLINE is set")
    hub_url = (os.environ.get("HF_ENDPOINT") or DEFAULT_HUB_URL).rstrip("/")
    url = f"{hub_url}/{file.repository}/resolve/{file.revision}/{file.filename}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            httpx2.stream(
                "GET", url, follow_redirects=True, timeout=READ_TIMEOUT_S, headers={"User-Agent": "nearkin"}
            ) as response,
            open_atomically(path) as output,
        ):
            if not response.is_success:
                raise _DownloadError(f"the hub responded with status {response.status_code}")
            digest = hashlib.sha256()
            for chunk in response.iter_bytes():
                digest.update(chunk)
                output.write(chunk)
            if digest.hexdigest() != file.sha256:
                raise _DownloadError("the downloaded file has the wrong checksum")
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, ValueError) as error:
        # The exception's message may quote a proxy's password.
        raise _DownloadError("HF_ENDPOINT or a proxy variable is not a valid URL") from error
    except (httpx2.HTTPError, OSError) as error:
        raise _DownloadError(_describe_failure(error)) from error


def _describe_failure(error: Exception) -> str:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if cause is not None:
        return (
            f"the TLS handshake failed ({cause}); behind a TLS proxy, set SSL_CERT_FILE to its CA certificate"
        )
    return (
        str(error)
        if isinstance(error, OSError)
        else f"the hub is unreachable ({type(error).__name__}: {error})"
    )

"""Settings, read from NEARKIN_* environment variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import joblib
import platformdirs
from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nearkin.errors import BadInput, suggest_name

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
# The parent of models/ and samples/: inside the package in a wheel, and the repository root in a checkout.
BUNDLED_DIRECTORY = (
    PACKAGE_DIRECTORY / "bundled"
    if (PACKAGE_DIRECTORY / "bundled").is_dir()
    else PACKAGE_DIRECTORY.parents[1]
)
ENV_PREFIX = "NEARKIN_"
# Variables that Kubernetes service links and Docker links inject for a service named nearkin or nearkin-*.
SERVICE_LINK_PATTERN = re.compile(
    ENV_PREFIX
    + r"(\w+_)?(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(tcp|udp|sctp)://|PORT_\d+_\w+=|ENV_\w+=|NAME=/)"
)


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, given its CPU affinity and its cgroup's CPU quota."""
    return min(os.process_cpu_count() or 1, int(joblib.cpu_count()))


class Settings(BaseSettings):
    """All settings. docs/commands.md and docs/operations.md describe them."""

    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("nearkin"))
    database_url: SecretStr | None = None
    models_dir: Path = BUNDLED_DIRECTORY / "models"
    weights_dir: Path | None = None
    templates_dir: Path | None = None
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    stranger_rate: float = Field(0.001, ge=1e-6, le=0.1)

    max_upload_bytes: PositiveInt = 32 * 2**20
    max_pixels: PositiveInt = 120_000_000
    max_files: PositiveInt = 256
    max_faces: PositiveInt = 100
    max_digits: PositiveInt = 32
    max_pages: PositiveInt = 200
    max_lessons: PositiveInt = 50_000
    max_name_length: PositiveInt = 200

    threads: PositiveInt = Field(default_factory=count_usable_cores)
    max_queue: NonNegativeInt = 64
    max_buffered_bytes: PositiveInt = 256 * 2**20
    max_decode_bytes: PositiveInt = 640 * 2**20
    upload_timeout: PositiveFloat = 20

    log_format: Literal["text", "json"] = "text"
    log_requests: bool = True

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


def load_settings(**overrides: Any) -> Settings:
    """Read the settings from the environment, with `overrides` taking precedence.

    An error names the invalid variable but never its value, which may be a secret.
    """
    _reject_unknown_variables()
    try:
        return Settings(**overrides)
    except ValidationError as error:
        messages = (
            f"{ENV_PREFIX}{str(issue['loc'][0]).upper()}: {issue['msg']}." for issue in error.errors()
        )
        raise BadInput("bad_setting", " ".join(messages)) from None


def _reject_unknown_variables() -> None:
    known_names = [name.upper() for name in Settings.model_fields]
    for variable, value in os.environ.items():
        name = variable.upper().removeprefix(ENV_PREFIX)
        if (
            name == variable.upper()
            or name in known_names
            or SERVICE_LINK_PATTERN.match(f"{variable}={value}")
        ):
            continue
        suggestion = suggest_name(name, known_names)
        remedy = (
            f"Did you mean {ENV_PREFIX}{suggestion}?"
            if suggestion
            else "Unset it; docs/commands.md lists the settings."
        )
        raise BadInput("bad_setting", f"{variable} is not a setting. {remedy}")

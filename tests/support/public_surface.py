"""The names that programs and stored files depend on, as a flat list. `python -m` prints it for a snapshot."""

import inspect
import io
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path

import joblib

import nearkin
from nearkin.api.app import create_app
from nearkin.cli.main import main
from nearkin.settings import Settings

MODELS_DIRECTORY = Path(__file__).resolve().parents[2] / "models"
UNDOCUMENTED_METHODS = re.compile(r"_|(get_)?(digit|line)_recognizer")


def iter_openapi_names():
    document = create_app(Settings()).openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            prefix = f"http {method.upper()} {path}"
            yield f"{prefix} operationId={operation['operationId']}"
            for parameter in operation.get("parameters", []):
                yield f"{prefix} {parameter['in']} {parameter['name']} default={parameter['schema'].get('default')}"
            for media_type in operation.get("requestBody", {}).get("content", {}):
                yield f"{prefix} body {media_type}"
            yield from (f"{prefix} status {status}" for status in operation["responses"])
    for name, schema in document["components"]["schemas"].items():
        yield from (f"schema {name}.{field}" for field in schema.get("properties", {}))


def read_help(*command):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        main([*command, "--help"])
    return output.getvalue()


def iter_command_names():
    for command in re.findall(r"^ {4}([a-z]+)\b", read_help(), re.MULTILINE):
        usage = read_help(command).partition("\n\n")[0]
        yield from (
            f"command {command} {option}" for option in re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", usage)
        )
        for choices in re.findall(r"\{(.*?)\}", usage):
            yield from (f"command {command} choice {choice}" for choice in choices.split(","))


def iter_library_names():
    yield from (f"library nearkin.{name}" for name in nearkin.__all__)
    for name, method in inspect.getmembers(nearkin.Nearkin, inspect.isfunction):
        if not UNDOCUMENTED_METHODS.match(name):
            for parameter in inspect.signature(method).parameters.values():
                if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
                    yield f"library Nearkin.{name} {parameter.name}{default}"
    yield from (f"setting {name}" for name in Settings.model_fields)


def iter_model_keys(content, prefix):
    if isinstance(content, dict):
        for key, value in content.items():
            yield f"{prefix}.{key}"
            yield from iter_model_keys(value, f"{prefix}.{key}")


def list_public_names():
    names = {*iter_openapi_names(), *iter_command_names(), *iter_library_names()}
    for path in MODELS_DIRECTORY.glob("*.joblib"):
        names.update(iter_model_keys(joblib.load(path, mmap_mode="r"), f"model {path.stem}"))
    return sorted(names)


if __name__ == "__main__":
    print("\n".join(list_public_names()))

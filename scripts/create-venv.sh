#!/bin/sh
# Usage: create-venv.sh VERSION DIRECTORY
# Replaces DIRECTORY with a virtual environment of Python VERSION. If pythonVERSION is not installed, uv provides it.
set -eu
version=$1
directory=$2

if "python$version" -c 'import ensurepip' 2>/dev/null; then
    exec "python$version" -m venv --clear "$directory"
fi

echo "python$version was not found; getting it through uv." >&2
if ! uv=$(command -v uv); then
    bootstrap=$(mktemp -d)
    trap 'rm -rf "$bootstrap"' EXIT
    python3 -m venv "$bootstrap"
    "$bootstrap/bin/python" -m pip install --quiet --disable-pip-version-check uv
    uv=$bootstrap/bin/uv
fi
"$uv" venv --quiet --clear --seed --no-project --python "$version" "$directory"

#!/bin/sh
# Makes or refreshes target/venv, with the Python client (editable) and the tools that check it.
set -eu
cd "$(dirname "$0")/.."

venv=target/venv
# An environment holds absolute paths, so one in a checkout that has moved is made anew.
wanted="$PWD $(cksum <clients/python/pyproject.toml)"
[ -x $venv/bin/python ] && [ "$(cat $venv/stamp 2>/dev/null)" = "$wanted" ] && exit 0

for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11} ''; do
    "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
if [ -z "$python" ]; then
    echo "The Python client needs Python 3.11 or later with venv (on Debian: python3-venv). Set PYTHON to pick one." >&2
    exit 1
fi

echo "Installing the Python client in $venv" >&2
"$python" -m venv --clear $venv
$venv/bin/python -m pip install --quiet --disable-pip-version-check --editable 'clients/python[dev]'
echo "$wanted" >$venv/stamp

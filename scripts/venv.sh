# shellcheck shell=sh
# Sourced by the other scripts. `install_venv LOCK` makes $venv match the lock file, quickly if it already does.

root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd -P)
venv=$root/.venv

fail() {
    echo "$1" >&2
    exit 1
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then
        python=$PYTHON
        is_recent "$python" || fail "PYTHON is $PYTHON, which is not Python 3.11 or newer; correct it or unset it."
        return
    fi
    for python in python3 python3.13 python3.12 python3.11 python3.14 python; do
        is_recent "$python" && return
    done
    fail "Waggle needs Python 3.11 or newer; install it, or set PYTHON to its path."
}

make_venv() {
    # A venv survives neither being moved nor the loss of its Python.
    [ "$(cat "$venv/made-in" 2>/dev/null)" = "$root" ] && "$venv/bin/python" -m pip --version >/dev/null 2>&1 && return
    find_python
    clear=
    if [ -e "$venv/made-in" ]; then clear=--clear; fi # One that somebody else made is only added to.
    "$python" -m venv $clear "$venv" >&2 || fail "Python cannot make a venv; on Debian or Ubuntu install python3-venv."
    printf '%s\n' "$root" >"$venv/made-in"
}

install_venv() {
    stamp="$(cat "$root/$1" "$root/pyproject.toml" | cksum) $root"
    if [ -x "$venv/bin/python" ] && [ -x "$venv/bin/waggle" ] && [ "$(cat "$venv/$1.stamp" 2>/dev/null)" = "$stamp" ]; then
        return
    fi
    printf 'Installing into %s (once; about a minute)...\n' "$venv" >&2
    make_venv
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --requirement "$1" --editable . >&2 </dev/null) || fail "The install failed; pip's reason is above."
    # Before 3.13, Python reads this file in the locale's encoding, and with LC_ALL=C an accent in it is fatal.
    for pointer in "$venv"/lib/python*/site-packages/*waggle_agents.pth; do
        [ ! -f "$pointer" ] || echo ../../../../src >"$pointer"
    done
    printf '%s\n' "$stamp" >"$venv/$1.stamp"
}

use_test_dir() {
    export WAGGLE_TEST_DIR="${WAGGLE_TEST_DIR:-/var/tmp/waggle-tests-$(id -u)}"
    mkdir -p "$WAGGLE_TEST_DIR"
}

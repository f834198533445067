# shellcheck shell=sh
# Sourced by the other scripts. `install_venv LOCK` makes $venv match the lock file, quickly if it already does.

root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd -P)
venv=$root/.venv
version=$(tr -d '\r' <"$root/.python-version")

fail() {
    echo "$1" >&2
    exit 1
}

is_supported() {
    [ "$("$1" -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null)" = "$version" ]
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then
        python=$PYTHON
        is_supported "$python" || fail "PYTHON is $PYTHON, which is not Python $version; correct it or unset it."
        return
    fi
    # Asked from the clone, pyenv and uv go by .python-version.
    for python in "python$version" python3 "$(cd "$root" && pyenv which python3 2>/dev/null)" \
        "$(cd "$root" && uv python find --system 2>/dev/null)"; do
        is_supported "$python" && return
    done
    fail "Waggle needs Python $version; install it, as with \`uv python install $version\`, or set PYTHON to its path."
}

make_venv() {
    # A venv survives neither being moved nor the loss of its Python.
    [ "$(cat "$venv/made-in" 2>/dev/null)" = "$root" ] && is_supported "$venv/bin/python" &&
        "$venv/bin/python" -m pip --version >/dev/null 2>&1 && return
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
    printf '%s\n' "$stamp" >"$venv/$1.stamp"
}

use_test_dir() {
    export WAGGLE_TEST_DIR="${WAGGLE_TEST_DIR:-/var/tmp/waggle-tests-$(id -u)}"
    mkdir -p "$WAGGLE_TEST_DIR"
}

# Sourced by the other scripts. `install_venv LOCK` makes $venv match the lock file, quickly if it already does.

root=$(cd "$(dirname "$0")/.." && pwd -P)
venv=$root/.venv

fail() {
    echo "$1" >&2
    exit 1
}

find_python() {
    for python in ${PYTHON:-} python3 python3.13 python3.12 python3.11 python; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "Waggle needs Python 3.11 or newer; install it, or set PYTHON to its path."
}

install_venv() {
    # The path is part of the stamp because a venv does not survive being moved.
    stamp="$(cat "$root/$1" "$root/pyproject.toml" | cksum) $root"
    [ -x "$venv/bin/python" ] && [ "$(cat "$venv/$1.stamp" 2>/dev/null)" = "$stamp" ] && return
    echo "Installing into $venv (once; about a minute)..." >&2
    find_python
    "$python" -m venv "$venv" >&2 || fail "Python cannot make a venv; on Debian or Ubuntu install python3-venv."
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --requirement "$root/$1" --editable "$root" >&2 </dev/null || fail "The install failed; pip's reason is above."
    echo "$stamp" >"$venv/$1.stamp"
}

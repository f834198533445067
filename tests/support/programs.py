"""Small shell scripts in the places where tools, shells and terminals are installed."""


def script(path, body="", interpreter="/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{body}\n")
    path.chmod(0o755)
    return path


def login_shell(user, profile):
    """A shell that reads `profile` alone: the machine's own would put the machine's own tools on PATH."""
    user.env["SHELL"] = str(script(user.root / "login-shell", f'{profile}\nshift 2\nexec /bin/sh "$@"'))

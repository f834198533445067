"""The tools' configuration files in a scratch user's home."""


def save(waggle, files, newline="\n", start=""):
    for name, text in files.items():
        (waggle.home / name).parent.mkdir(parents=True, exist_ok=True)
        (waggle.home / name).write_bytes((start + text.replace("\n", newline)).encode())


def snapshot(waggle):
    """Everything in the user's home but Waggle's own."""
    paths = [path for path in waggle.home.rglob("*") if not path.is_relative_to(waggle.waggle_home)]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}

"""An MCP server that shows a repository's history to an agent that has no shell: `git_server.py SCOPE_FILE`.

The agent supplies revisions and paths, never options. Git never sees the repository's configuration or hooks, which
can name programs to run: it works on a stand-in for the git directory, with links to the data and a copy of the index.

Each run waits for this script to start, so it runs under `python -I -S` and imports only the standard library.
"""

import json
import os
import sys
from fnmatch import fnmatchcase

MAX_OUTPUT_BYTES = 60_000
TIMEOUT_S = 60

_DATA = ("objects", "refs", "packed-refs", "reftable", "logs", "shallow", "info", "sharedindex.")
_HARMLESS_CONFIG = (
    r"^(core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile"
    r"|sparsecheckout|sparsecheckoutcone)|extensions\.(objectformat|refstorage))$"
)
# A submodule's working tree would be examined by another git, under that submodule's own configuration.
_NO_SUBMODULES = "--ignore-submodules=dirty"

_PARAMETERS = {
    "revision": ("string", "A commit, branch or tag. `log` and `diff` also take a range: A..B or A...B"),
    "path": ("string", "A file or folder, absolute or from the top of the repository"),
    "limit": ("integer", "How many commits; 20 by default"),
    "grep": ("string", "Only commits whose message has this text"),
    "pickaxe": ("string", "Only commits that add or remove this text"),
    "patch": ("boolean", "Include each commit's diff"),
    "stat": ("boolean", "Only list the files that changed"),
    "staged": ("boolean", "Compare the index, not the working tree"),
    "start": ("integer", "First line"),
    "end": ("integer", "Last line"),
}
_TOOLS = {
    "status": ("The branch, and the changed and untracked files", ["path"]),
    "log": ("Commit history", ["revision", "path", "limit", "grep", "pickaxe", "patch"]),
    "show": ("A commit with its diff", ["revision", "path", "stat"]),
    "diff": ("Changes since a revision (HEAD by default), or within a range", ["revision", "path", "staged", "stat"]),
    "blame": ("The commit that last changed each line of a file", ["path", "revision", "start", "end"]),
    "file": ("A file as it was at a revision", ["path", "revision"]),
}
_TYPES = {"string": str, "integer": int, "boolean": bool}

Arguments = dict[str, object]


class Refusal(Exception):
    """Told to the agent in the place of a result."""


def _run(argv: list[str], cwd: str, env: dict[str, str], allowed: tuple[int, ...] = (0,)) -> str:
    import subprocess
    import threading

    with subprocess.Popen(
        ["git", *argv], cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        timer = threading.Timer(TIMEOUT_S, process.kill)
        timer.start()
        output = process.stdout.read(MAX_OUTPUT_BYTES)
        timer.cancel()
        text = output.decode(errors="replace")
        if len(output) == MAX_OUTPUT_BYTES:
            process.kill()
            return f"{text}\n[Cut short: ask for less, such as one path.]"
    if process.returncode not in allowed:
        raise Refusal(text or "git took too long: ask for less.")
    return text


def _stand_in(root: str, folder: str) -> dict[str, str]:
    """Fills `folder` with a git directory that has the repository's data alone, and returns git's environment."""
    import shutil

    env = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ}
    found = _run(["rev-parse", "--absolute-git-dir", "--git-common-dir"], root, env).splitlines()
    own, common = os.path.join(folder, "own"), os.path.join(folder, "common")
    for source, copy in zip((os.path.join(root, line) for line in found[-2:]), (own, common), strict=True):
        os.mkdir(copy)
        for name in os.listdir(source):
            if name.startswith(_DATA):
                os.symlink(os.path.join(source, name), os.path.join(copy, name))
            elif name in ("HEAD", "index") and copy == own:
                shutil.copy2(os.path.join(source, name), copy)
    with open(os.path.join(own, "commondir"), "w") as file:
        file.write("../common\n")
    with open(os.path.join(common, "config"), "w", encoding="utf-8") as file:
        for entry in _run(["config", "-z", "--get-regexp", _HARMLESS_CONFIG], root, env, (0, 1)).split("\0")[:-1]:
            key, _, value = entry.partition("\n")
            section, _, name = key.partition(".")
            file.write(f"[{section}]\n{name} = {json.dumps(value or 'true', ensure_ascii=False)}\n")
        file.write("[core]\nquotepath = false\n")
    return env | {"GIT_DIR": own, "GIT_WORK_TREE": root, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _below(root: str, glob: str) -> list[str]:
    """What an absolute glob says about the files under `root`, as globs that start there."""
    parts = glob.strip("/").split("/")
    for folder in filter(None, root.split("/")):
        if not parts or parts[0] == "**":
            break
        if not fnmatchcase(folder, parts.pop(0)):
            return []
    return ["/".join(parts), "/".join([*parts, "**"])] if parts else ["**"]


class Repository:
    def __init__(self, root: str, scratch: str, unreadable: list[str]) -> None:
        self._root, self._scratch = root, scratch
        self._unreadable = [glob for absolute in unreadable for glob in _below(root, absolute)]
        self._env: dict[str, str] = {}

    def answer(self, tool: str, arguments: Arguments) -> str:
        import tempfile

        for name, value in arguments.items():
            if name not in _TOOLS[tool][1] or type(value) is not _TYPES[_PARAMETERS[name][0]]:
                raise Refusal(f"`{name}` is not an argument of {tool}, or has the wrong type.")
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            self._env = _stand_in(self._root, folder)
            return self._git(*self._command(tool, arguments)) or "(nothing)"

    def _git(self, *argv: str) -> str:
        return _run(list(argv), self._root, self._env)

    def _command(self, tool: str, arguments: Arguments) -> list[str]:
        revision, path = str(arguments.get("revision") or "HEAD"), self._relative(str(arguments.get("path", "")))
        paths = ["--", f":(literal){path}", *(f":(exclude,glob){glob}" for glob in self._unreadable)]
        flags = [f"--{name}" for name in ("patch", "stat", "staged") if arguments.get(name)]
        match tool:
            case "status":
                return ["status", "--short", "--branch", _NO_SUBMODULES, *paths]
            case "log":
                flags += [f"--max-count={arguments.get('limit', 20)}", "--fixed-strings", "--decorate"]
                flags += [f"--grep={arguments['grep']}"] if arguments.get("grep") else []
                flags += [f"-S{arguments['pickaxe']}"] if arguments.get("pickaxe") else []
                # With no path asked for, the exclusions must not hide merges and empty commits.
                flags += ["--full-history", "--sparse"] if path == "." and not arguments.get("pickaxe") else []
                return ["log", *flags, self._range(revision), *paths]
            case "show":
                return ["show", "--full-history", "--sparse", *flags, self._commit(revision), *paths]
            case "diff":
                return ["diff", _NO_SUBMODULES, *flags, self._range(revision), *paths]
        commit = self._commit(revision)
        self._require_readable(commit, path)
        if tool == "file":
            return ["cat-file", "blob", f"{commit}:{path}"]
        return ["blame", f"-L{arguments.get('start', 1)},{arguments.get('end', '')}", commit, "--", path]

    def _relative(self, path: str) -> str:
        relative = os.path.relpath(os.path.join(self._root, path), self._root)
        if relative.split(os.sep)[0] == os.pardir:
            raise Refusal(f"{path} is outside the repository.")
        return relative

    def _commit(self, revision: str) -> str:
        """Only a commit will do: a blob or a tree would get round the unreadable paths."""
        import re

        if not revision.startswith("-") and ":" not in revision:
            argv = ["rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}"]
            if found := re.search(r"^[0-9a-f]{40,64}$", _run(argv, self._root, self._env, (0, 1, 128)), re.MULTILINE):
                return found[0]
        raise Refusal(f"{revision} is not a commit.")

    def _range(self, revisions: str) -> str:
        dots = "..." if "..." in revisions else ".."
        return dots.join(self._commit(end or "HEAD") for end in revisions.split(dots, 1))

    def _require_readable(self, commit: str, path: str) -> None:
        """Has git match the globs, so that they mean here what they mean in a diff."""
        nothing = self._git("hash-object", "-t", "tree", os.devnull).strip()
        paths = [f":(literal){path}", *(f":(exclude,glob){glob}" for glob in self._unreadable)]
        if path not in self._git("diff-tree", "-r", "-z", "--name-only", nothing, commit, "--", *paths).split("\0"):
            raise Refusal(f"{path} is not a file of that commit, or may not be read.")


def _describe(tool: str) -> Arguments:
    description, names = _TOOLS[tool]
    properties = {name: {"type": _PARAMETERS[name][0], "description": _PARAMETERS[name][1]} for name in names}
    return {
        "name": tool,
        "description": f"{description}, from git.",
        "inputSchema": {"type": "object", "properties": properties, "additionalProperties": False},
        "annotations": {"readOnlyHint": True},
    }


def _respond(request: object, repository: Repository) -> Arguments:
    match request:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            server = {"name": "waggle-git", "version": "1"}
            return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}}
        case {"method": "ping"}:
            return {"result": {}}
        case {"method": "tools/list"}:
            return {"result": {"tools": [_describe(tool) for tool in _TOOLS]}}
        case {"method": "tools/call", "params": {"name": str(tool), **rest}} if tool in _TOOLS:
            arguments = rest.get("arguments")
            try:
                text, failed = repository.answer(tool, arguments if isinstance(arguments, dict) else {}), False
            except (Refusal, OSError, ValueError) as error:
                text, failed = str(error), True
            return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
    return {"error": {"code": -32601, "message": "Method not found"}}


def main(scope_file: str) -> None:
    with open(scope_file, encoding="utf-8") as file:
        repository = Repository(**json.load(file))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **_respond(request, repository)}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

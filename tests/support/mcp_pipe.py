"""`waggle mcp` on a bare pipe, for what the official client would never send."""

import json
import subprocess


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def tool_call(request_id, tool, **arguments):
    return request(request_id, "tools/call", name=tool, arguments=arguments)


class Pipe:
    def __init__(self, user, *args, env=None):
        self.process = user.start("mcp", *args, env=env, stdin=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert (*self.process.communicate(), self.process.returncode) == ("", "", 0)

    def send(self, message):
        self.process.stdin.buffer.write((message if type(message) is bytes else json.dumps(message).encode()) + b"\n")
        self.process.stdin.buffer.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.read()

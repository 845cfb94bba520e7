"""A client for basedpyright's language server."""

import json
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path


class Session:
    def __init__(self, process, folder, python):
        self._process, self._folder, self._numbers = process, folder, count()
        self._request("initialize", processId=None, rootUri=folder.as_uri(), capabilities={})
        self._send(method="initialized", params={})
        settings = {"python": {"pythonPath": str(python)}}
        self._send(method="workspace/didChangeConfiguration", params={"settings": settings})

    def ask(self, feature, source):
        """Opens `source` as a new file, and asks about the place that `|` marks."""
        before, _, after = source.rpartition("|")
        uri = (self._folder / f"file_{next(self._numbers)}.py").as_uri()
        document = {"uri": uri, "languageId": "python", "version": 1, "text": before + after}
        self._send(method="textDocument/didOpen", params={"textDocument": document})
        place = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
        answer = self._request(f"textDocument/{feature}", textDocument={"uri": uri}, position=place)
        self._send(method="textDocument/didClose", params={"textDocument": {"uri": uri}})
        return answer

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self):
        header = self._process.stdout.readline()
        assert header.startswith(b"Content-Length:"), "the server has stopped"
        self._process.stdout.readline()
        return json.loads(self._process.stdout.read(int(header.partition(b":")[2])))

    def _request(self, method, **params):
        number = next(self._numbers)
        self._send(id=number, method=method, params=params)
        while True:
            message = self._receive()
            if "method" not in message and message["id"] == number:
                return message["result"]


@contextmanager
def language_server(folder, python=sys.executable):
    command = [Path(sys.executable).with_name("basedpyright-langserver"), "--stdio"]
    # The server ends when its input is closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Session(process, folder, python)

"""A small editor, which drives a real `typedtorch server` process."""

import json
import queue
import subprocess
import sys
import tempfile
import threading
from itertools import count

PATIENCE = 600
CAPABILITIES = {
    "workspace": {
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "inlayHint": {"refreshSupport": True},
    },
    "textDocument": {"hover": {"contentFormat": ["markdown", "plaintext"]}},
}


def position_in(text, code):
    """Where `code` first is, in UTF-16. A `|` in it marks a position other than its start."""
    return position_at(text, text.index(code.replace("|", "")) + max(0, code.find("|")))


def position_at(text, offset):
    before = text[:offset]
    column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
    return {"line": before.count("\n"), "character": column}


def offset_of(text, position):
    *above, line = text.split("\n")[: position["line"] + 1]
    before = line.encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return len("\n".join([*above, before]))


class Editor:
    """A document goes by its path in the folder, or by its URI."""

    def __init__(self, folder, capabilities=CAPABILITIES, has_root=True):
        self.folder = folder
        self.texts = {}
        self.published = {}
        # Every notification and request of the server's.
        self.received = []
        self._is_shutting_down = False
        self._numbers = count(1)
        self._inbox = queue.SimpleQueue()
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115  # closed by `stop`
        self.process = subprocess.Popen(
            [sys.executable, "-m", "typedtorch", "server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=None if has_root else folder,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        root = folder.as_uri() if has_root else None
        self.request("initialize", processId=None, rootUri=root, capabilities=capabilities)
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind is None:
            self._is_shutting_down = True
            self.request("shutdown", None)
            self._send(method="exit")
            status, log = self.stop()
            assert (status, log) == (0, ""), f"status {status}\n{log}"
        else:
            self.process.kill()
            print(self.stop()[1], file=sys.stderr)

    def stop(self):
        """Closes the server's input, and gives its exit status and its log."""
        with self.process, self._log:
            self.process.stdin.close()
            self.process.wait(PATIENCE)
            self._reader.join()
            self._log.seek(0)
            return self.process.returncode, self._log.read()

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def write(self, name, text):
        """Changes the disk, as another program would. None deletes the file."""
        path = self.folder / name
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        change = {"uri": self.uri(name), "type": 3 if text is None else 2}
        self.notify("workspace/didChangeWatchedFiles", changes=[change])

    def item(self, name, text):
        self.texts[self.uri(name)] = text
        version = next(self._numbers)
        return {"uri": self.uri(name), "languageId": "python", "version": version, "text": text}

    def open(self, name, text=None):
        text = self.text(name) if text is None else text
        self.notify("textDocument/didOpen", textDocument=self.item(name, text))

    def close(self, name):
        del self.texts[self.uri(name)]
        self.notify("textDocument/didClose", textDocument={"uri": self.uri(name)})

    def text(self, name):
        if (uri := self.uri(name)) in self.texts:
            return self.texts[uri]
        return (self.folder / uri.removeprefix(f"{self.folder.as_uri()}/")).read_text("utf-8")

    def change(self, name, old, new):
        """Replaces the first `old` in the buffer, and gives what tells the server of it."""
        text = self.text(name)
        start = text.index(old)
        span = {"start": position_at(text, start), "end": position_at(text, start + len(old))}
        self.texts[self.uri(name)] = text.replace(old, new, 1)
        document = {"uri": self.uri(name), "version": next(self._numbers)}
        return document, [{"range": span, "text": new}]

    def edit(self, name, old, new):
        document, changes = self.change(name, old, new)
        self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)

    def settle(self):
        """Waits until the server has nothing left to do."""
        return self.request("typedtorch/summary")

    def diagnostics(self, name):
        self.settle()
        return self.published.get(self.uri(name), [])

    def errors(self, name):
        """The code and the underlined text of each diagnostic."""
        return [
            (each["code"], self.code_at(name, each["range"])) for each in self.diagnostics(name)
        ]

    def code_at(self, name, span):
        text = self.text(name)
        return text[offset_of(text, span["start"]) : offset_of(text, span["end"])]

    def hover(self, name, code):
        """The lines that are shown, with single spaces."""
        self.settle()
        answer = self._ask("hover", name, position=position_in(self.text(name), code))
        lines = answer["contents"]["value"].split("\n") if answer else []
        return [" ".join(line.split()) for line in lines if not line.startswith("```")]

    def hints(self, name):
        """Each hint, by the text before it on its line."""
        self.settle()
        return self.hints_now(name)

    def hints_now(self, name):
        end = {"line": self.text(name).count("\n") + 1, "character": 0}
        hints = self._ask("inlayHint", name, range={"start": end | {"line": 0}, "end": end})
        spans = ({"start": h["position"] | {"character": 0}, "end": h["position"]} for h in hints)
        codes = (self.code_at(name, span).strip() for span in spans)
        return dict(zip(codes, (hint["label"] for hint in hints), strict=True))

    def fixes(self, name):
        """What each quick fix makes of the buffer, by its title."""
        text, fixed = self.text(name), {}
        for each in self.diagnostics(name):
            context = {"diagnostics": [each]}
            for action in self._ask("codeAction", name, range=each["range"], context=context):
                (edit,) = action["edit"]["changes"][self.uri(name)]
                start, end = (offset_of(text, edit["range"][side]) for side in ("start", "end"))
                fixed[action["title"]] = text[:start] + edit["newText"] + text[end:]
        return fixed

    def sent(self, method):
        return [each.get("params") for each in self.received if each["method"] == method]

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, *no_params, **params):
        number = next(self._numbers)
        self._send(id=number, method=method, **({} if no_params else {"params": params}))
        while "method" in (message := self.receive()) or message["id"] != number:
            pass
        assert "error" not in message, message["error"]
        return message["result"]

    def receive(self, patience=PATIENCE):
        message = self._inbox.get(timeout=patience)
        assert message is not None, "the server has stopped"
        if "method" in message:
            self.received.append(message)
            if "id" in message and not self._is_shutting_down:
                self._send(id=message["id"], result=None)
            if message["method"] == "textDocument/publishDiagnostics":
                self.published[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message

    def _ask(self, feature, name, **params):
        document = {"uri": self.uri(name)}
        return self.request(f"textDocument/{feature}", textDocument=document, **params)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def _read(self):
        output = self.process.stdout
        while header := output.readline():
            while output.readline().strip():
                pass
            self._inbox.put(json.loads(output.read(int(header.partition(b":")[2]))))
        self._inbox.put(None)

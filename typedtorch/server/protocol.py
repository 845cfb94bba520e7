"""The handlers of the Language Server Protocol. They run on the event loop, and never analyse."""

import asyncio
import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import distributions
from operator import attrgetter
from typing import Any, Final

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from typedtorch.analysis.project.sources import is_notebook
from typedtorch.commands.outcome import count
from typedtorch.config_files import OWN_NAMES, SHARED_NAMES
from typedtorch.server.addresses import Locator, Paths
from typedtorch.server.buffers import Buffer, Document, Documents
from typedtorch.server.diagnostics import SOURCE, diagnostic_of, diagnostics_by_uri
from typedtorch.server.hints import hints_in
from typedtorch.server.hover import hover_at
from typedtorch.server.repairs import find_repairs, is_on_lines, names_repair
from typedtorch.server.scheduler import Scheduler
from typedtorch.server.view import View
from typedtorch.server.workspace import Urgency, Workspace

SUMMARY: Final = "typedtorch/summary"
_WATCHED: Final = ("*.py", "*.ipynb", "*.yaml", "*.yml", *OWN_NAMES, *SHARED_NAMES)
_NOTEBOOKS: Final = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])], save=True
)
_EDITS: Final = (
    *(types.TEXT_DOCUMENT_DID_OPEN, types.NOTEBOOK_DOCUMENT_DID_OPEN),
    *(types.TEXT_DOCUMENT_DID_CHANGE, types.NOTEBOOK_DOCUMENT_DID_CHANGE),
    *(types.TEXT_DOCUMENT_DID_CLOSE, types.NOTEBOOK_DOCUMENT_DID_CLOSE),
)
_SAVES: Final = (
    *(types.TEXT_DOCUMENT_DID_SAVE, types.NOTEBOOK_DOCUMENT_DID_SAVE),
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
)
_LINE: Final = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# The analysis thread would otherwise hold up each step of reading a message for 5 ms.
_SWITCH_SECONDS: Final = 0.001
# Results come file by file, and each request to refresh the hints makes the editor ask for all.
_REFRESH_SECONDS: Final = 0.1


class Server(LanguageServer):
    def __init__(self) -> None:
        version = next((found.version for found in distributions(name="typedtorch")), "")
        super().__init__("typedtorch", version, notebook_document_sync=_NOTEBOOKS)
        self.is_shut_down = False
        self._paths = Paths([])
        self._scheduler: Scheduler
        self._documents: Documents = {}
        self._view = View([], {}, {}, frozenset())
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        self._is_refresh_due = False
        handlers: dict[str, Any] = {
            types.INITIALIZE: self._initialize,
            types.INITIALIZED: self._watch_files,
            types.SHUTDOWN: self._shut_down,
            **dict.fromkeys(_EDITS, self._take_edit),
            **dict.fromkeys(_SAVES, self._take_save),
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_INLAY_HINT: self._inlay_hints,
            SUMMARY: self._summary,
        }
        for method, handler in handlers.items():
            # pygls sets attributes on a handler, which a bound method does not allow.
            self.feature(method)(partial(handler))
        fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix])
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, fixes)(partial(self._code_actions))

    def _initialize(self, params: types.InitializeParams) -> None:
        root = self.workspace.root_uri
        uris = [folder.uri for folder in params.workspace_folders or ()]
        self._paths = Paths(uris or ([root] if root else []))
        # The config and the imports are looked for from here, as `typedtorch check` does.
        if folder := next(filter(os.path.isdir, self._paths.folders), None):
            os.chdir(folder)
        soon = asyncio.get_running_loop().call_soon_threadsafe

        def hand_over(handler: Any, argument: object) -> None:
            with suppress(RuntimeError):  # the loop has ended
                soon(handler, argument)

        show, warn = partial(hand_over, self._take_view), partial(hand_over, self._warn)
        self._scheduler = Scheduler(self._paths.folders, show, warn)

    def _watch_files(self, _: object) -> None:
        self._scheduler.start()
        if self._supports("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [types.FileSystemWatcher(f"**/{name}") for name in _WATCHED]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            watching = types.Registration(SOURCE, types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.client_register_capability(types.RegistrationParams([watching]))

    def _shut_down(self, _: object) -> None:
        self.is_shut_down = True

    def _take_edit(self, _: object) -> None:
        self._documents = dict(self._open_documents())
        self._scheduler.set_documents(self._documents)
        # pygls keeps the finished future of every notification.
        futures = self.protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]

    def _take_save(self, _: object) -> None:
        self._scheduler.read_disk()

    def _open_documents(self) -> Iterator[tuple[str, Document]]:
        workspace = self.workspace
        for notebook in workspace.notebook_documents.values():
            code = (cell for cell in notebook.cells if cell.kind == types.NotebookCellKind.Code)
            cells = (workspace.get_text_document(cell.document) for cell in code)
            buffers = tuple(_buffer(cell) for cell in cells if cell.language_id == "python")
            path = self._paths.path_of(notebook.uri, ".ipynb")
            yield path if is_notebook(path) else f"{path}.ipynb", Document(buffers)
        for each in workspace.text_documents.values():
            is_cell = workspace.get_notebook_document(cell_uri=each.uri) is not None
            if not is_cell and not each.uri.endswith(".pyi"):
                yield self._paths.path_of(each.uri, ".py"), Document((_buffer(each),))

    def _take_view(self, view: View) -> None:
        if self.is_shut_down:
            return
        has_new_facts, self._view = view.seen != self._view.seen, view
        versions = {
            buffer.uri: buffer.version
            for document in self._documents.values()
            for buffer in document.buffers
        }
        current = {
            uri: types.PublishDiagnosticsParams(uri, diagnostics, versions.get(uri))
            for uri, diagnostics in diagnostics_by_uri(view, self._locator()).items()
        }
        for uri in self._published | current:
            params = current.get(uri) or types.PublishDiagnosticsParams(uri, [], versions.get(uri))
            if params != self._published.get(uri):
                self.text_document_publish_diagnostics(params)
        self._published = current
        may_refresh = self._supports("workspace.inlay_hint.refresh_support")
        if has_new_facts and may_refresh and not self._is_refresh_due:
            self._is_refresh_due = True
            asyncio.get_running_loop().call_later(_REFRESH_SECONDS, self._refresh_hints)

    def _refresh_hints(self) -> None:
        self._is_refresh_due = False
        if not self.is_shut_down:
            self.workspace_inlay_hint_refresh(None)

    def _warn(self, text: str) -> None:
        self.window_show_message(
            types.ShowMessageParams(types.MessageType.Warning, f"typedtorch: {text}")
        )

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        await self._catch_up()
        locator = self._locator()
        point = locator.point_at(params.text_document.uri, params.position)
        if point is None:
            return None
        document = self._documents[point.file]
        found = hover_at(point, document.text, self._view)
        location = found and locator.in_document(found[0], document)
        if not found or not location:
            return None
        text = "\n".join(found[1])
        formats = self._supports("text_document.hover.content_format") or ()
        if types.MarkupKind.Markdown not in formats:
            return types.Hover(
                types.MarkupContent(types.MarkupKind.PlainText, text), location.range
            )
        # No line starts with a backtick, so none can end the block.
        block = types.MarkupContent(types.MarkupKind.Markdown, f"```text\n{text}\n```")
        return types.Hover(block, location.range)

    async def _inlay_hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        await self._catch_up()
        locator = self._locator()
        span = locator.lines_at(params.text_document.uri, params.range)
        if span is None:
            return []
        document = self._documents[span.file]
        hints = hints_in(span.file, document.text, range(span.line, span.end_line + 1), self._view)
        return [
            types.InlayHint(location.range.end, label, types.InlayHintKind.Type, padding_left=True)
            for place, label in hints
            if (location := locator.in_document(place, document))
        ]

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        span = self._locator().lines_at(params.text_document.uri, params.range)
        kinds = params.context.only or [types.CodeActionKind.QuickFix]
        if span is None or types.CodeActionKind.QuickFix not in kinds:
            return []
        # Editors ask at each move of the cursor, and mostly there is nothing to find.
        if not any(
            is_on_lines(each.place, span) and names_repair(each) for each in self._view.messages
        ):
            return []
        asked = self._scheduler.ask(Urgency.SHOWN, partial(find_repairs, lines=span))
        view, repairs = await asyncio.wrap_future(asked)
        locator, actions = self._locator(), []
        for message, repair in repairs:
            located = diagnostic_of(message, view, locator)
            location = locator.locate(repair.place, view.texts[span.file])
            if located and location:
                edit = {location.uri: [types.TextEdit(location.range, repair.code)]}
                actions.append(
                    types.CodeAction(
                        repair.title,
                        types.CodeActionKind.QuickFix,
                        diagnostics=[located[1]],
                        is_preferred=True,
                        edit=types.WorkspaceEdit(changes=edit),
                    )
                )
        return actions

    async def _summary(self, _: object = None) -> dict[str, object]:
        """It answers once every file is fresh and all diagnostics have been sent."""
        lines = await asyncio.wrap_future(self._scheduler.ask(Urgency.BACKGROUND, _summarize))
        return {"lines": lines, "cancelled": self._scheduler.cancellations}

    async def _catch_up(self) -> None:
        """Just after an edit, an answer waits briefly for the files that bear on the open ones."""
        if seconds := self._scheduler.seconds_to_pause():
            fresh = asyncio.wrap_future(self._scheduler.ask(Urgency.CALLER, lambda _: None))
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(fresh, seconds)

    def _locator(self) -> Locator:
        return Locator(self._paths, self._documents, self.workspace.position_codec)

    def _supports(self, capability: str) -> Any:
        with suppress(AttributeError):  # the editor has left out a whole group
            return attrgetter(capability)(self.client_capabilities)
        return None


def _buffer(document: TextDocument) -> Buffer:
    return Buffer(document.uri, document.version, re.sub(r"\r\n?", "\n", document.source))


def _summarize(workspace: Workspace) -> list[str]:
    outcome = workspace.outcome()
    errors = sum(message.severity == "error" for message in workspace.view().messages)
    checked = count(len(outcome.checked_files()), "source file")
    return [f"Found {count(errors, 'error')} (checked {checked})", *outcome.summary()]


def serve() -> int:
    """Speaks over stdio until the editor ends it, and gives the exit status."""
    # pygls also ends a line at a form feed or U+2028, and would apply edits to the wrong one.
    lines = property(lambda document: _LINE.findall(document.source))
    TextDocument.lines = lines  # type: ignore[assignment, method-assign]
    sys.setswitchinterval(_SWITCH_SECONDS)
    server = Server()
    gc.freeze()
    # pygls closes its output when it ends.
    with open(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(stdout=output)
    return 0 if server.is_shut_down else 1

"""`typedtorch check`: reports the mistakes that the analysis finds."""

import os
import sys
import time
from argparse import Namespace

from typedtorch.analysis.project.mypy_config import MypyConfig, Section
from typedtorch.analysis.run.policy import CODES, Policy, Texts
from typedtorch.analysis.run.selection import Message, select_errors, select_reveals
from typedtorch.commands import formats
from typedtorch.commands.outcome import Outcome, analyze, count
from typedtorch.commands.request import read_request
from typedtorch.config_files import SettingsError
from typedtorch.versions import TESTED_TORCH


def check(args: Namespace) -> int:
    started = time.monotonic()
    request = read_request(args)
    project, config = request.project, request.config
    codes = {name: getattr(args, name) for name in ("enable_error_code", "disable_error_code")}
    flags = Section(options={name: ",".join(values) for name, values in codes.items()})
    validate_codes(flags, config)
    texts = Texts()
    policy = Policy(project, config, flags, texts)
    pretty = args.pretty or bool(config.main.flag("pretty"))

    outcome = analyze(request, args.workers, observe=False)
    reports = [result.report for result in outcome.results.values()]
    findings = (finding for report in reports for finding in report.findings)
    errors = select_errors(findings, outcome.results, policy)
    reveals = select_reveals((note for report in reports for note in report.reveals), policy)
    messages = outcome.problems() + sorted(errors + reveals, key=lambda message: message.place)

    _print_messages(messages, args.output, pretty, texts)
    if args.output != "json":
        print(_verdict(errors, outcome), *outcome.summary(), sep="\n")
    if path := args.junit_xml or next(iter(config.paths("junit_xml", "\n")), None):
        _write_report(path, formats.junit_xml(messages, texts, time.monotonic() - started))
    if (release := ".".join(map(str, project.torch_version))) not in TESTED_TORCH:
        tested = " and ".join(TESTED_TORCH)
        print(
            f"typedtorch: torch {release} is untested; the rules are those of {tested}",
            file=sys.stderr,
        )
    return 2 if not outcome.is_finished() else 1 if errors else 0


def validate_codes(flags: Section, config: MypyConfig) -> None:
    """A config may name mypy's own codes, but a mistyped one of ours would hide errors."""
    for section in (flags, config.main, *(section for _, section in config.overrides)):
        enabled = section.words("enable_error_code")
        for code in enabled + section.words("disable_error_code"):
            is_ours = code.lower().startswith("torch") or (section is flags and code in enabled)
            if is_ours and code not in CODES:
                place = f"{section.path}: " if section.path else ""
                raise SettingsError(
                    f'{place}unknown error code "{code}"; valid codes: {", ".join(CODES)}; '
                    "mypy's other codes need --all"
                )


def _print_messages(messages: list[Message], output: str, pretty: bool, texts: Texts) -> None:
    use_color = formats.wants_color()
    for message in messages:
        if output == "github":
            print(formats.github_line(message, texts))
        elif output == "json":
            print(*formats.json_lines(message, texts), sep="\n")
        else:
            print(*formats.text_lines(message, texts, pretty=pretty, use_color=use_color), sep="\n")


def _verdict(errors: list[Message], outcome: Outcome) -> str:
    checked = count(len(outcome.checked_files()), "source file")
    if errors:
        files = count(len({error.place.file for error in errors}), "file")
        text, kind = f"Found {count(len(errors), 'error')} in {files} (checked {checked})", "error"
    elif outcome.is_finished():
        text, kind = f"Success: no issues found in {checked}", "success"
    else:
        text, kind = f"The check could not finish (checked {checked})", "error"
    return formats.colored(text, kind, formats.wants_color())


def _write_report(path: str, content: bytes) -> None:
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None

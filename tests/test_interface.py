"""What outside scripts rely on. `python tests/test_interface.py` adds new entries to interface.json."""

import inspect
import json
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from support.cli import concretize as cli

import concretize
from concretize.cli.main import COMMANDS, command_line

PROMISED = Path(__file__).with_name("interface.json")


def members(kind):
    """A class's fields, properties and methods, apart from those that it inherits from a library."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("concretize")]
    names = [name for base in reversed(own) for name in (*inspect.get_annotations(base), *vars(base))]
    return list(dict.fromkeys(name for name in names if not name.startswith(("_", "model_"))))


def arguments(function):
    """A positional argument is pinned with its place."""
    return [
        parameter.name + (f"@{place}" if parameter.kind != parameter.KEYWORD_ONLY else "")
        for place, parameter in enumerate(inspect.signature(function).parameters.values())
        if parameter.kind != parameter.VAR_KEYWORD
    ]


def returned(hint):
    """The package's own classes in a return type."""
    if inspect.isclass(hint) and hint.__module__.startswith("concretize"):
        yield hint
    for part in typing.get_args(hint):
        yield from returned(part)


def commands(command, path):
    if hasattr(command, "commands"):
        for name, child in command.commands.items():
            yield from commands(child, f"{path} {name}")
    else:
        yield (
            path,
            [
                flag
                for parameter in command.params
                for flag in (*parameter.opts, *parameter.secondary_opts)
                if flag.startswith("-")
            ],
        )


def interface():
    found = dict(commands(command_line(*COMMANDS), "concretize"))
    for module in (concretize, concretize.rewards):
        for name in module.__all__:
            thing = getattr(module, name)
            pinned = members if inspect.isclass(thing) else arguments
            found[f"{module.__name__}.{name}"] = pinned(thing) if callable(thing) else []
    return found


def test_nothing_promised_is_gone_and_nothing_is_public_by_accident():
    promised = {name: set(entries.split()) for name, entries in json.loads(PROMISED.read_text()).items()}
    assert {name: set(entries) for name, entries in interface().items()} == promised


@pytest.mark.parametrize("name", [name for name in concretize.__all__ if name != "__version__"])
def test_each_public_name_is_documented(name):
    assert inspect.getdoc(getattr(concretize, name))


def test_each_type_that_a_function_returns_is_public():
    public = [getattr(concretize, name) for name in concretize.__all__]
    functions = filter(inspect.isfunction, public)
    types = {kind for function in functions for kind in returned(function.__annotations__["return"])}
    assert {concretize.Report, concretize.Template} <= types <= set(filter(inspect.isclass, public))


@pytest.mark.parametrize("function", [concretize.build, concretize.evaluate, concretize.run])
def test_keywords_are_typed_and_documented(function):
    keywords = [name.partition("@")[0] for name in arguments(function)]
    assert "shard" in keywords
    assert all(one.annotation is not one.empty for one in inspect.signature(function).parameters.values())
    assert all(re.search(rf"^ *{name}: \w", function.__doc__, re.MULTILINE) for name in keywords)


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import concretize", "torch z3 matplotlib numpy pydantic"),
        ("from concretize.cli.main import command_line; command_line()", "torch z3 numpy pydantic openai"),
        ("import concretize; concretize.rewards.abstraction", "torch transformers matplotlib"),
        (
            "import concretize as c; [getattr(c, name) for name in c.__all__]",
            "torch transformers datasets pyarrow",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, heavy):
    ran = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True
    )
    loaded = set(ran.stdout.decode().split())
    assert "concretize" in loaded, ran.stderr
    assert not loaded & set(heavy.split())


@pytest.mark.parametrize(
    "words", [["evaluate"], ["eval"], ["build", "-n", "x", "-o", "y"], ["run", "--modl", "m"]]
)
def test_bad_usage_gets_one_line(words):
    ran = cli(*words)
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)


def test_help_gives_whole_summaries_and_puts_the_options_of_run_under_headings():
    assert "..." not in cli("--help").out.partition("Commands:")[2]
    sections = re.split(r"^\w.*:$", cli("run", "--help").out, flags=re.MULTILINE)
    assert 0 < max(len(re.findall(r"^  -", section, re.MULTILINE)) for section in sections) <= 20


def test_an_error_line_holds_no_control_character():
    assert cli("eval", "a\x1b[2J\nb", "--model", "batch/m@b", "-o", "run").err[:-1].isprintable()


if __name__ == "__main__":
    before = json.loads(PROMISED.read_text()) if PROMISED.exists() else {}
    for name, entries in interface().items():
        before[name] = " ".join(dict.fromkeys([*before.get(name, "").split(), *entries]))
    PROMISED.write_text(json.dumps(before, indent=1) + "\n")

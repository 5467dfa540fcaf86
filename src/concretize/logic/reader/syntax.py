"""Parses code into a syntax tree, within limits, and refuses what has no place in a template."""

import ast
import re
import threading
import warnings

from concretize.logic.reader import z3api
from concretize.logic.reader.limits import MAX_BRACES, MAX_CODE, NotPython, PastLimit, Unreadable
from concretize.logic.reader.modules import module

# Some releases of CPython 3.11 and 3.12 share the parser's recursion count between threads.
_PARSING = threading.Lock()
_MAY_WARN = re.compile(r"\\|\d\.?[a-z]")
_NEVER = frozenset({"exec", "eval", "compile", "open", "getattr", "setattr", "__import__", "__builtins__"})
_SUSPECT = re.compile("|".join(["import", "__", r"[^\x00-\x7f]", *sorted(_NEVER)]))


def parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE:
        raise PastLimit(f"the code is longer than the limit of {MAX_CODE:,} characters")
    if code.count("{") > MAX_BRACES:
        raise PastLimit(f"the code opens more than the limit of {MAX_BRACES:,} braces")
    try:
        with _PARSING:
            if not _MAY_WARN.search(code):
                return ast.parse(code)
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(code)
    except SyntaxError as error:
        raise NotPython(f"not valid Python: {error.msg}", error.lineno) from None
    except ValueError:
        raise NotPython("not valid Python: it holds a NUL byte or half of a surrogate pair") from None
    except (RecursionError, MemoryError):
        raise PastLimit("the code is nested too deeply to parse") from None


def screen(code: str, tree: ast.Module) -> bool:
    """Refuse what has no place in a template, even in a part that is skipped. True if Z3 is imported."""
    if not _SUSPECT.search(code):
        return False
    imports_z3, nodes = False, list(ast.walk(tree))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    never = _NEVER - own - {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.level:
            raise Unreadable(
                "importing from another file is outside the subset that can be read", node.lineno
            )
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
            imports_z3 |= any(module(name or "") is z3api.Z3 for name in names)
        elif isinstance(node, ast.Attribute) and node.attr.startswith("__"):
            raise Unreadable(f"'.{node.attr}' is outside the subset that can be read", node.lineno)
        elif isinstance(node, ast.Name) and node.id in never:
            raise Unreadable(f"'{node.id}' is outside the subset that can be read", node.lineno)
    return imports_z3

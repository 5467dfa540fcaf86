"""Compares answers with math-verify, in a process of its own: a JSON pair in, `true` or `false` out.

math-verify stops slow work with SIGALRM, which needs the main thread and cannot interrupt a huge power. Here
the system ends the whole process when one comparison has used its processor time.
"""

import json
import logging
import re
import signal
import sys
from contextlib import redirect_stdout, suppress
from typing import Any, NoReturn

SECONDS = 5
_MEMORY = 4 * 2**30


def _forbid_eval() -> None:
    """sympy turns strings into expressions with `eval`. Leave it only a plain number or name to read."""
    import sympy
    from sympy.parsing import sympy_parser

    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ValueError("text is never evaluated")

    def literal(text: str, *_: Any, **__: Any) -> Any:
        if re.fullmatch(r"[+-]?\d+", text):
            return sympy.Integer(int(text))
        if re.fullmatch(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", text):
            return sympy.Float(text)
        if text.isidentifier():
            return sympy.Symbol(text)
        refuse()

    sympy_parser.eval_expr = refuse
    sympy_parser.parse_expr = literal


def _equal(reference: str, answer: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    # The default also tries plain expressions, and those it hands to `eval`.
    latex = [LatexExtractionConfig(boxed_match_priority=0)]
    gold, given = (parse(f"$\\boxed{{{text}}}$", latex, parsing_timeout=None) for text in (reference, answer))
    return bool(verify(gold, given, timeout_seconds=None))


def _allow(seconds: int) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _limit_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))


def main() -> None:
    logging.disable()
    _forbid_eval()
    _limit_process()
    # Shows that the library works, and does its late imports before any time is counted.
    print(json.dumps(_equal(r"\frac{2x+2}{4}", "0.5x+0.5") and _equal("(x+1)^2", "x^2+2x+1")), flush=True)
    for line in sys.stdin:
        _allow(SECONDS)
        with redirect_stdout(sys.stderr):
            equal = _equal(*json.loads(line))
        _allow(0)
        print(json.dumps(equal), flush=True)


if __name__ == "__main__":
    main()

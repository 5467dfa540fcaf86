"""Joins the chunks of a streamed chat completion into the body that an unstreamed call would have had."""

from collections.abc import AsyncIterator
from typing import Any

from concretize.models.calls import LONGEST_REPLY, TooLong, TransientError
from concretize.models.openai_chat.response import first_object, message_parts


async def join(chunks: AsyncIterator[Any]) -> dict[str, Any]:
    """The body that the chunks add up to.

    A stream is whole once it has given a finish reason. One that ends before that raises `TransientError`.
    """
    whole: dict[str, Any] = {}
    texts: list[str] = []
    thoughts: list[str] = []
    size, finish = 0, None
    try:
        async for event in chunks:
            chunk = first_object(event)
            choice = first_object(chunk.get("choices"))
            text, thought = message_parts(first_object(choice.get("delta")))
            texts.append(text)
            thoughts.append(thought)
            if (size := size + len(text) + len(thought)) > LONGEST_REPLY:
                raise TooLong
            finish = choice.get("finish_reason") or finish
            whole |= {name: value for name, value in chunk.items() if value}
            if error := chunk.get("error") or choice.get("error"):
                whole["error"] = error
                break
    except TransientError:
        if not finish:  # after it, only the token counts can be lost
            raise
    if not finish and "error" not in whole:
        raise TransientError("the stream ended before the reply did", may_be_billed=True)
    message = {"content": _joined(texts), "reasoning": _joined(thoughts)}
    return whole | {"choices": [{"message": message, "finish_reason": finish}]}


def _joined(pieces: list[str]) -> str:
    """The pieces as one text.

    A character that was split between two chunks, as a surrogate pair, is put together again.
    """
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

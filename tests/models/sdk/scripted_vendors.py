"""Scripted replies and errors in each vendor's own protocol, whole or streamed.

A writer takes the request's path and body, and gives a reply of 11 prompt and 7 completion tokens with the
reasoning "hmm". With `early`, a stream ends before its last events.
"""

import json
import struct
from zlib import crc32

from support.server import Response, chunks_of, completion, events


def anthropic(path, request, text, *, cut=False, early=False):
    stop = "max_tokens" if cut else "end_turn"
    blocks = [{"type": "thinking", "thinking": "hmm", "signature": "s"}]
    blocks += [{"type": "text", "text": text}] * bool(text)
    usage = {"input_tokens": 11, "output_tokens": 7}
    whole = {"id": "m", "type": "message", "role": "assistant", "model": "served", "usage": usage}
    if not request.get("stream"):
        return Response({**whole, "content": blocks, "stop_reason": stop})
    chunks = [
        {"type": "message_start", "message": {**whole, "content": [], "usage": {**usage, "output_tokens": 1}}}
    ]
    for index, block in enumerate(blocks):
        kind = block["type"]
        chunks += [
            {"type": "content_block_start", "index": index, "content_block": {**block, kind: ""}},
            {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": f"{kind}_delta", kind: block[kind]},
            },
            {"type": "content_block_stop", "index": index},
        ]
    last = [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return events(*chunks, *last * (not early), done=False)


def azure(path, request, text, *, cut=False, early=False):
    reply = completion(
        text, "length" if cut else "stop", prompt_tokens=11, completion_tokens=7, reasoning_content="hmm"
    )
    reply.body |= {"id": "c", "object": "chat.completion", "created": 1, "model": "served"}
    reply.body["choices"][0]["index"] = 0
    reply.body["usage"]["total_tokens"] = 18
    if not request.get("stream"):
        return reply
    chunks = [{**chunk, "object": "chat.completion.chunk"} for chunk in chunks_of(reply)]
    return events(*(chunks[:-2] if early else chunks), done=not early)


def responses(path, request, text, *, cut=False, early=False):
    thought = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "hmm"}]}
    said = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": []}
    status = "incomplete" if cut else "completed"
    started = {"id": "x", "object": "response", "created_at": 1, "model": "served", "output": [], "tools": []}
    whole = {
        **started,
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": [thought]
        + [{**said, "content": [{"type": "output_text", "text": text, "annotations": []}]}] * bool(text),
        "usage": {"input_tokens": 11, "output_tokens": 7, "output_tokens_details": {"reasoning_tokens": 4}},
    }
    if not request.get("stream"):
        return Response(whole)
    place = {"item_id": "r", "output_index": 0, "summary_index": 0}
    chunks = [
        {"type": "response.created", "response": {**started, "status": "in_progress"}},
        {
            "type": "response.reasoning_summary_part.added",
            **place,
            "part": {"type": "summary_text", "text": ""},
        },
        {"type": "response.reasoning_summary_text.delta", **place, "delta": "hmm"},
        {
            "type": "response.output_text.delta",
            "item_id": "m",
            "output_index": 1,
            "content_index": 0,
            "delta": text,
        },
        {"type": f"response.{status}", "response": whole},
    ]
    return events(*(chunks[:-1] if early else chunks), done=False)


def gemini(path, request, text, *, cut=False, early=False):
    def response(parts, **ending):
        usage = {
            "promptTokenCount": 11,
            "candidatesTokenCount": 3,
            "thoughtsTokenCount": 4,
            "totalTokenCount": 18,
        }
        candidate = {"content": {"role": "model", "parts": parts}, **ending}
        return {"candidates": [candidate], "modelVersion": "served", "usageMetadata": usage}

    parts = [{"text": "hmm", "thought": True}] + [{"text": text}] * bool(text)
    finish = "MAX_TOKENS" if cut else "STOP"
    if "stream" not in path:
        return Response(response(parts, finishReason=finish))
    return events(response(parts), *[response([{"text": ""}], finishReason=finish)] * (not early), done=False)


def _aws_event(kind, payload):
    """One frame of AWS's binary event stream."""
    names = {":event-type": kind, ":message-type": "event", ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + b"\x07" + struct.pack(">H", len(value)) + value.encode()
        for name, value in names.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    frame = prelude + struct.pack(">I", crc32(prelude)) + headers + body
    return frame + struct.pack(">I", crc32(frame))


def bedrock(path, request, text, *, cut=False, early=False):
    stop = {"stopReason": "max_tokens" if cut else "end_turn"}
    counts = {"usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}, "metrics": {"latencyMs": 1}}
    said = [{"text": text}] * bool(text)
    if "stream" not in path:
        content = [{"reasoningContent": {"reasoningText": {"text": "hmm"}}}, *said]
        return Response({"output": {"message": {"role": "assistant", "content": content}}, **stop, **counts})
    deltas = enumerate([{"reasoningContent": {"text": "hmm"}}, *said])
    frames = [("messageStart", {"role": "assistant"})]
    frames += [("contentBlockDelta", {"contentBlockIndex": index, "delta": delta}) for index, delta in deltas]
    frames += [("messageStop", stop), ("metadata", counts)] * (not early)
    body = b"".join(_aws_event(*frame) for frame in frames)
    return Response(body, headers={"content-type": "application/vnd.amazon.eventstream"})


def error(status, message, headers=None):
    """An error that every vendor's SDK can read: AWS takes the outer message, and the others the inner one."""
    body = {
        "type": "error",
        "message": message,
        "error": {"code": status, "type": "fault", "message": message},
    }
    return Response(body, status, headers or {})

"""One small run in each agent's format: a count that fails, a count that works, and the answer."""

import json

TASK = "How many pears are in the loft?"
THOUGHTS = ["I will count the attic.", "It is called the loft.", "That gave the count."]
PLACES = ["attic", "loft"]
OUTPUTS = ["Error: no such place", "36"]
REPLY = "There are 36."
CALLS = list(zip(("c1", "c2"), THOUGHTS, PLACES, OUTPUTS, strict=False))


def at(second):
    return f"2026-01-01T00:00:{second:02}Z"


def tool_call(call_id, place, name="count"):
    function = {"name": name, "arguments": json.dumps({"place": place})}
    return {"id": call_id, "type": "function", "function": function}


def chat():
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": TASK}]
    for call_id, thought, place, output in CALLS:
        messages += [
            {"role": "assistant", "reasoning_content": thought, "tool_calls": [tool_call(call_id, place)]},
            {"role": "tool", "tool_call_id": call_id, "content": output, "is_error": call_id == "c1"},
        ]
    return [*messages, {"role": "assistant", "reasoning_content": THOUGHTS[2], "content": REPLY}]


def two_runs():
    """The usual run, and one that fails twice in the same way."""
    messages = [{"role": "user", "content": "Count the \x1b[2J cellar."}]
    for call_id in ("c1", "c2"):
        messages.append(
            {"role": "assistant", "content": "Again.", "tool_calls": [tool_call(call_id, "cellar", "peek")]}
        )
        messages.append(
            {"role": "tool", "tool_call_id": call_id, "content": "It is\nlocked \x1b[2J", "is_error": True}
        )
    runs = [("pears", chat(), 1), ("stubborn", messages, 0)]
    return [
        {"episode": name, "messages": said, "reward": reward, "model": "wren"} for name, said, reward in runs
    ]


def claude_line(role, content, message_id=None, made=30, **more):
    message = {"role": role, "content": content}
    if role == "assistant":
        message |= {"id": message_id, "model": "wren", "usage": {"input_tokens": 10, "output_tokens": made}}
    return {"type": role, "sessionId": "s1", "message": message, **more}


def claude_code():
    lines = [
        {"type": "summary", "summary": "Counting pears", "leafUuid": "u9"},
        {"type": "permission-mode", "permissionMode": "default", "sessionId": "s1"},
        claude_line("user", "Caveat: a note from the program.", isMeta=True),
        claude_line("user", TASK),
    ]
    for call_id, thought, place, output in CALLS:
        use = {"type": "tool_use", "id": call_id, "name": "count", "input": {"place": place}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        lines += [
            claude_line("assistant", [{"type": "thinking", "thinking": thought}], f"m{call_id}", made=2),
            claude_line("assistant", [use], f"m{call_id}"),
            {"type": "a-later-kind", "content": "Some words that the program wrote down."},
            claude_line("user", [result | ({"is_error": True} if call_id == "c1" else {})]),
        ]
    lines += [
        claude_line("assistant", [{"type": "thinking", "thinking": THOUGHTS[2]}], "m3", made=2),
        claude_line("assistant", [{"type": "text", "text": REPLY}], "m3"),
    ]
    return [line | {"uuid": f"u{index}", "timestamp": at(index)} for index, line in enumerate(lines)]


def codex():
    def said(role, text):
        return "response_item", {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}

    def thought(text):
        return "response_item", {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]}

    def count(calls):
        last = {"input_tokens": 10, "output_tokens": 30}
        info = {"total_token_usage": {"output_tokens": 30 * calls}, "last_token_usage": last}
        return "event_msg", {"type": "token_count", "info": info}

    lines = [("session_meta", {"id": "s1"}), said("user", TASK), said("user", "<environment_context>")]
    lines.append(("turn_context", {"model": "wren"}))
    for number, (call_id, text, place, output) in enumerate(CALLS, 1):
        call = {"type": "function_call", "call_id": call_id, **tool_call(call_id, place)["function"]}
        wrapped = json.dumps({"output": output, "metadata": {"exit_code": 2 - number}})
        result = {"type": "function_call_output", "call_id": call_id, "output": wrapped}
        lines += [("event_msg", {"type": "agent_reasoning", "text": text}), thought(text)]
        lines += [("response_item", call), count(number), ("response_item", result), count(number)]
    lines += [thought(THOUGHTS[2]), said("assistant", REPLY), count(3)]
    return [{"timestamp": at(i), "type": kind, "payload": payload} for i, (kind, payload) in enumerate(lines)]


def codex_exec():
    def item(event, **more):
        return {"type": f"item.{event}", "item": more}

    lines = [{"type": "thread.started", "thread_id": "s1"}, {"type": "turn.started"}]
    for call_id, thought, place, output in CALLS:
        command = {"id": call_id, "type": "command_execution", "command": f"count {place}"}
        lines += [item("completed", type="reasoning", text=thought), item("started", **command)]
        lines.append(item("completed", **command, aggregated_output=output, exit_code=int(call_id == "c1")))
    lines += [item("completed", type="reasoning", text=THOUGHTS[2])]
    lines += [item("completed", type="agent_message", text=REPLY)]
    return [*lines, {"type": "turn.completed", "usage": {"input_tokens": 30, "output_tokens": 90}}]


def gemini_cli():
    def said(number, **more):
        counts = {"input": 10, "output": 20, "thoughts": 10}
        thoughts = [{"description": THOUGHTS[number]}]
        return {
            "id": f"m{number}",
            "type": "gemini",
            "thoughts": thoughts,
            "tokens": counts,
            "content": "",
        } | more

    messages = [
        {"id": "u", "type": "user", "content": TASK},
        {"id": "i", "type": "info", "content": "Signed in."},
    ]
    for number, (call_id, _, place, output) in enumerate(CALLS):
        result = [{"functionResponse": {"response": {"output" if number else "error": output}}}]
        call = {"id": call_id, "name": "count", "args": {"place": place}, "result": result}
        messages.append(said(number, toolCalls=[call | {"status": "success" if number else "error"}]))
    return {"sessionId": "s1", "projectHash": "p", "messages": [*messages, said(2, content=REPLY)]}


def gemini_cli_lines():
    session = gemini_cli()
    lines = [{"sessionId": "s1", "projectHash": "p"}]
    for message in session["messages"]:
        unfinished = {key: value for key, value in message.items() if key != "toolCalls"}
        lines += [unfinished, {"$set": {"lastUpdated": at(1)}}, message]
    return lines


def swe_agent():
    steps = [
        {
            "thought": thought,
            "action": f"count {place}",
            "observation": output,
            "response": f"{thought} count",
        }
        for _, thought, place, output in CALLS
    ]
    steps.append({"thought": THOUGHTS[2], "action": "", "observation": ""})
    history = [
        {"role": "user", "content": TASK},
        {"role": "user", "content": "A demonstration.", "is_demo": True},
    ]
    for step in steps:
        history += [
            {"role": "assistant", "content": step["thought"]},
            {"role": "user", "content": step["observation"]},
        ]
    return {"trajectory": steps, "history": history, "info": {"model_stats": {"tokens_received": 90}}}


def mini_swe_agent():
    messages = [{"role": "user", "content": TASK}]
    for call_id, thought, place, output in CALLS:
        code = int(call_id == "c1")
        messages += [
            {"role": "assistant", "content": f"{thought}\n\n```bash\ncount {place}\n```"},
            {"role": "user", "content": f"<returncode>{code}</returncode>\n<output>\n{output}</output>"},
        ]
    messages += [{"role": "assistant", "content": THOUGHTS[2]}, {"role": "exit", "content": "Submitted"}]
    return {"messages": messages, "info": {"model_stats": {}, "config": {"model": {"model_name": "wren"}}}}


def openhands():
    events = [{"source": "user", "action": "message", "args": {"content": TASK}}]
    for call_id, thought, place, output in CALLS:
        extras = {"metadata": {"exit_code": int(call_id == "c1")}}
        events += [
            {"source": "agent", "action": "run", "args": {"command": f"count {place}", "thought": thought}},
            {
                "source": "agent",
                "observation": "run",
                "cause": len(events),
                "content": output,
                "extras": extras,
            },
        ]
    events.append({"source": "agent", "action": "finish", "args": {"final_thought": THOUGHTS[2]}})
    return [event | {"id": index, "timestamp": at(index)} for index, event in enumerate(events)]


def openhands_sdk():
    def text(words):
        return [{"type": "text", "text": words}]

    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"role": "user", "content": text(TASK)}}
    ]
    for call_id, thought, place, output in CALLS:
        named = {"tool_name": "count", "tool_call_id": call_id}
        said = {"thought": text(f"<think>{thought}</think>"), "reasoning_content": thought}
        seen = {"content": text(output), "is_error": call_id == "c1"}
        events += [
            {"kind": "ActionEvent", "source": "agent", "action": {"place": place}, **said, **named},
            {"kind": "ObservationEvent", "source": "environment", "observation": seen, **named},
        ]
    last = {"role": "assistant", "content": text(REPLY), "reasoning_content": THOUGHTS[2]}
    events.append({"kind": "MessageEvent", "source": "agent", "llm_message": last})
    return [event | {"id": f"e{index}", "timestamp": at(index)} for index, event in enumerate(events)]


def atif():
    """As the converter for Claude Code wrote it, with a step for each block."""
    steps = [{"source": "user", "message": TASK}]
    for number, (call_id, thought, place, output) in enumerate(CALLS):
        metrics = {"prompt_tokens": 10 + number, "completion_tokens": 30}
        call = {"tool_call_id": call_id, "function_name": "count", "arguments": {"place": place}}
        acted = {"message": f"Executed count {call_id}", "tool_calls": [call], "metrics": metrics}
        acted |= {
            "observation": {"results": [{"content": output}]},
            "extra": {"tool_result_is_error": not number},
        }
        steps += [{"source": "agent", "message": thought, "metrics": metrics}, {"source": "agent", **acted}]
    steps.append(
        {"source": "agent", "message": THOUGHTS[2], "metrics": {"prompt_tokens": 12, "completion_tokens": 30}}
    )
    return {
        "schema_version": "ATIF-v1.2",
        "session_id": "s1",
        "agent": {"name": "claude-code"},
        "steps": steps,
    }


def unmarked():
    return [{key: value for key, value in message.items() if key != "is_error"} for message in chat()]


def tau_bench(trial=0, opening="Hello, I need a count."):
    messages = unmarked()
    messages[1]["content"] = opening
    return {
        "task_id": 4,
        "trial": trial,
        "reward": 1.0,
        "info": {"task": {"instruction": TASK}},
        "traj": messages,
    }


def verifiers():
    return {"prompt": unmarked()[:2], "completion": unmarked()[2:], "answer": "36", "reward": 1.0}


def langgraph():
    messages = [("Human", {"content": TASK})]
    for call_id, thought, place, output in CALLS:
        calls = [{"name": "count", "args": {"place": place}, "id": call_id}]
        status = "error" if call_id == "c1" else "success"
        messages.append(
            ("AI", {"content": "", "additional_kwargs": {"reasoning_content": thought}, "tool_calls": calls})
        )
        messages.append(("Tool", {"content": output, "tool_call_id": call_id, "status": status}))
    messages.append(("AI", {"content": THOUGHTS[2]}))
    return {
        "messages": [
            {"lc": 1, "id": ["langchain", f"{kind}Message"], "kwargs": held} for kind, held in messages
        ]
    }


def pydantic_ai():
    history = [{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": TASK}]}]
    for call_id, thought, place, output in CALLS:
        named = {"tool_name": "count", "tool_call_id": call_id}
        call = {"part_kind": "tool-call", "args": {"place": place}, **named}
        kind = "retry-prompt" if call_id == "c1" else "tool-return"
        history.append({"kind": "response", "parts": [{"part_kind": "thinking", "content": thought}, call]})
        history.append({"kind": "request", "parts": [{"part_kind": kind, "content": output, **named}]})
    return [*history, {"kind": "response", "parts": [{"part_kind": "text", "content": THOUGHTS[2]}]}]


def smolagents():
    steps = [{"task": TASK}]
    for call_id, thought, place, output in CALLS:
        said = {"model_output_message": {}, "model_output": f"{thought}\n<code>\ncount({place})\n</code>"}
        outcome = {"error": {"message": output}} if call_id == "c1" else {"observations": output}
        steps.append(
            {"step_number": len(steps), "tool_calls": [tool_call(call_id, place)], **said, **outcome}
        )
    return {"steps": [*steps, {"step_number": 3, "model_output_message": {"content": THOUGHTS[2]}}]}


def _traced():
    """Each model call with its input and output, and each run of the tool, in order."""
    messages = unmarked()
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            yield index, messages[:index], message
        elif message["role"] == "tool":
            yield index, None, message["content"]


def langfuse():
    observations = [{"id": "top", "type": "GENERATION", "input": TASK, "output": REPLY, "startTime": at(0)}]
    for index, given, output in _traced():
        kind = (
            {"type": "GENERATION", "usageDetails": {"output": 30}}
            if given
            else {"type": "TOOL", "name": "count"}
        )
        level = "ERROR" if output == OUTPUTS[0] else "DEFAULT"
        about = {"id": str(index), "parentObservationId": "top", "startTime": at(index), "level": level}
        observations.append({**about, **kind, "input": given, "output": output})
    return {
        "trace": {"id": "s1"},
        "observations": [one | {"traceId": "s1"} for one in reversed(observations)],
    }


def langsmith():
    post, patch = [], []
    for index, given, output in _traced():
        kind = {"run_type": "llm" if given else "tool", "name": "count", "start_time": at(index)}
        post.append(
            {"id": str(index), "trace_id": "s1", "inputs": {"messages": given}, "outputs": {}, **kind}
        )
        outputs = {"choices": [{"message": output}]} if given else {"output": output}
        patch.append({"id": str(index), "outputs": outputs, "error": output == OUTPUTS[0] and output})
    return {"post": post, "patch": patch}


def otlp():
    """An export for each span, as a collector's file has them."""
    lines = []
    for index, given, output in _traced():
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "count"}
        attributes["gen_ai.tool.call.result"] = output
        if given:
            attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(given)}
            attributes["gen_ai.output.messages"] = json.dumps([output])
        span = {"traceId": "0a" * 16, "spanId": f"{index:016}", "parentSpanId": "f" * 16}
        span |= {
            "startTimeUnixNano": str((1767225600 + index) * 10**9),
            "status": {"code": 2 * (output == OUTPUTS[0])},
        }
        span["attributes"] = [
            {"key": key, "value": {"stringValue": value}} for key, value in attributes.items()
        ]
        lines.append({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    return lines


#: The formats that a tool appends to a line at a time, and those that it writes whole.
LINE_FORMATS = [chat, claude_code, codex, codex_exec, gemini_cli_lines, openhands, openhands_sdk, otlp]
DOCUMENTS = [
    *(gemini_cli, swe_agent, mini_swe_agent, atif, tau_bench, verifiers),
    *(langgraph, pydantic_ai, smolagents, langfuse, langsmith),
]

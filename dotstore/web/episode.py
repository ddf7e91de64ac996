"""A conversation or an agent's run, turn by turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dotstore.errors import NotFoundError, UsageError
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web import arguments
from dotstore.web.served import select

PAGE_TURNS = 100


@dataclass(frozen=True)
class EpisodePage:
    name: str
    #: Every turn's `id`, and how many `calls` it made and how many of them `failed`.
    turns: list[dict[str, Any]]
    page: int
    pages: int
    #: The turns on this page, by their number from 1.
    traces: dict[int, Trace]


def names(store: Store) -> list[str]:
    """The latest stored first."""
    sql = "select episode from traces where episode is not null group by episode order by max(id) desc"
    return [row["episode"] for row in select(store, sql)]


def summaries(store: Store, chosen: Sequence[str]) -> list[dict[str, Any]]:
    params = {f"name{index}": name for index, name in enumerate(chosen)}
    sql = f"""select episode, model, substr(problem, 1, 240) as problem, turns, tool_calls, failed_calls,
                     correct, reward
              from episodes where episode in ({", ".join(f":{key}" for key in params) or "null"})"""
    return sorted(select(store, sql, params), key=lambda row: chosen.index(row["episode"]))


def turns_of(store: Store, name: str) -> list[dict[str, Any]]:
    calls = "select count(*) from tool_calls c where c.trace_id = t.id"
    sql = f"""select id, correct, valid, reward, ({calls}) as calls, ({calls} and c.is_error) as failed
              from traces t where episode = :name order by turn nulls last, created_at nulls last, id"""
    return select(store, sql, {"name": name})


def episode_page(store: Store, args: Mapping[str, str]) -> EpisodePage:
    """The page that `page` names, or that holds the turn number `turn`."""
    if not (name := args.get("name")):
        raise UsageError("name an episode, as name")
    if not (turns := turns_of(store, name)):
        raise NotFoundError(f"there is no episode {name!r:.80}")
    shown = arguments.page_of(
        turns, PAGE_TURNS, args, holding=arguments.count(args, "turn", 1, len(turns)) - 1
    )
    numbers = {turn["id"]: number for number, turn in enumerate(shown.items, shown.first + 1)}
    traces = {numbers[trace.id]: trace for trace in store.traces(among=list(numbers))}
    return EpisodePage(name, turns, shown.page, shown.pages, dict(sorted(traces.items())))


def place_in_episode(store: Store, trace: Trace) -> dict[str, Any] | None:
    """A turn's number, and the ids of the turns before and after it."""
    if trace.episode is None:
        return None
    ids = [None, *(turn["id"] for turn in turns_of(store, trace.episode)), None]
    at = ids.index(trace.id)
    return {"number": at, "of": len(ids) - 2, "previous": ids[at - 1], "next": ids[at + 1]}


def system_prompt(trace: Trace) -> str:
    said = (
        message.get("content") for message in trace.messages if message.get("role") in ("system", "developer")
    )
    return "\n\n".join(text for text in said if isinstance(text, str))

"""A chain's segments and candidate answers, placed by the positions of their steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dotstore.db.query import Rows
from dotstore.model.results import Candidate, Segment
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web.served import id_list, select

_STYLED = ("setup", "attempt", "check", "conclusion", "abandoned", "unfinished")


@dataclass(frozen=True, slots=True)
class PlacedSegment:
    segment: Segment
    start: int
    stop: int
    #: Such as `attempt 2`, where the trace has several of a kind.
    title: str

    @property
    def style(self) -> str:
        """A plugin's own words are untrusted text, so none becomes a class name."""
        words = (self.segment.outcome, self.segment.kind)
        return "s-" + next((word for word in words if word in _STYLED), "other")


@dataclass(frozen=True)
class PlacedOutline:
    segments: Sequence[PlacedSegment] = ()
    #: Each with the position of its step.
    candidates: Sequence[tuple[int, Candidate]] = ()

    def candidates_in(self, placed: PlacedSegment) -> list[Candidate]:
        return [candidate for at, candidate in self.candidates if placed.start <= at < placed.stop]


def _placed(segments: Iterable[tuple[int, int, Segment]]) -> list[PlacedSegment]:
    """From each segment with its first and last position. Of those that overlap, the first stands."""
    ordered = sorted(segments, key=lambda item: item[0])
    totals = Counter(segment.kind for _, _, segment in ordered)
    seen: Counter[str] = Counter()
    placed: list[PlacedSegment] = []
    for first, last, segment in ordered:
        if first <= last and (not placed or first >= placed[-1].stop):
            seen[segment.kind] += 1
            title = f"{segment.kind} {seen[segment.kind]}" if totals[segment.kind] > 1 else segment.kind
            placed.append(PlacedSegment(segment, first, last + 1, title))
    return placed


def outline_of(trace: Trace) -> PlacedOutline:
    """Where several plugins give segments or candidates, those of the first by name."""
    at = {node_id: position for position, node_id in enumerate(trace.node_ids)}
    results = [trace.results[plugin] for plugin in sorted(trace.results)]
    segments = next((r.segments for r in results if r.segments and trace.kind == "chain"), ())
    candidates = next((r.candidates for r in results if r.candidates), ())
    return PlacedOutline(
        _placed((at[segment.first], at[segment.last], segment) for segment in segments),
        [(at[candidate.node_id], candidate) for candidate in candidates],
    )


def outlines(store: Store, ids: Sequence[int]) -> dict[int, PlacedOutline]:
    """The same for several traces, without loading their steps."""

    def rows(table: str, **nodes: str) -> Rows:
        positions = ", ".join(
            f"(select position from nodes n where n.trace_id = x.trace_id and n.node_id = x.{column}) as {name}"
            for name, column in nodes.items()
        )
        first = f"select min(plugin) from {table} y where y.trace_id = x.trace_id"
        chosen = f"trace_id in ({id_list(ids)}) and plugin = ({first})"
        return select(store, f"select x.*, {positions} from {table} x where {chosen} order by position")

    segments, candidates = defaultdict(list), defaultdict(list)
    for row in rows("segments", first_at="first_node", last_at="last_node"):
        segment = Segment(row["first_node"], row["last_node"], row["kind"], row["outcome"])
        segments[row["trace_id"]].append((row["first_at"], row["last_at"], segment))
    for row in rows("candidates", node_at="node_id"):
        candidates[row["trace_id"]].append(
            (row["node_at"], Candidate(row["node_id"], row["value"], row["correct"]))
        )
    return {i: PlacedOutline(_placed(segments[i]), candidates[i]) for i in ids}

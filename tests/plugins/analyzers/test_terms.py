from hypothesis import given
from hypothesis import strategies as st

from dotstore import Node, Trace
from dotstore_plugins.analyzers.dependencies.steps import describe_steps
from dotstore_plugins.analyzers.dependencies.terms import MEMORY, term_uses

#: Traces whose steps have one term each, in runs long enough to be forgotten.
runs = st.lists(st.tuples(st.sampled_from(["pear", "plum", "fig"]), st.integers(1, MEMORY + 2)), max_size=5)
traces = st.lists(runs.map(lambda found: [term for term, times in found for _ in range(times)]), max_size=4)


@given(traces)
def test_a_terms_earlier_uses_are_counted_in_its_own_trace_and_memory(batch):
    uses = term_uses(describe_steps([Trace([Node(*step) for step in enumerate(terms)]) for terms in batch]))
    found = sorted(zip(uses.step.tolist(), uses.follows.tolist(), uses.recent.tolist(), strict=True))
    assert [use[1:] for use in found] == [
        (term in terms[:index], terms[:index][-MEMORY:].count(term))
        for terms in batch
        for index, term in enumerate(terms)
    ]

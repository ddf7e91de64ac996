from dataclasses import astuple
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Signature, SignatureIndex


def signatures(types):
    return st.builds(
        Signature,
        st.lists(st.sampled_from(types), max_size=12).map(tuple),
        st.dictionaries(st.sampled_from("wxyz"), st.integers(0, 11)).map(lambda uses: tuple(uses.items())),
        st.integers(0, 9),
        st.integers(0, 4),
    )


any_signature = signatures(["CAL", "DED", "BCK"]) | signatures(["CAL", "x", "check", "推", "é1"])
any_weights = (
    st.lists(st.integers(0, 5), min_size=4, max_size=4).filter(any).map(lambda w: [x / sum(w) for x in w])
)


def naive(a, b, alpha):
    """The definition, word for word."""

    def unless_empty(x, y, score):
        return score() if x and y else float(not x and not y)

    def shares(steps):
        m = len(steps) - 1
        weighted = [(steps[i : i + 2], 2 - Fraction(i, m)) for i in range(m)]
        return {g: sum(w for h, w in weighted if h == g) / sum(w for _, w in weighted) for g, _ in weighted}

    def dot(x, y):
        return sum(x.count(name) * y.count(name) for name in set(x))

    def entities():
        shifts = [abs(e[name] - f[name]) for name in e if name in f]
        mean = sum(shifts) / max(len(shifts), 1)
        return len(shifts) / len({*e, *f}) * max(0, 1 - mean / max(len(s), len(t), 1))

    s, t, e, f = a.steps, b.steps, dict(a.entities), dict(b.entities)
    p, q = shares(s), shares(t)
    cosine = unless_empty(s, t, lambda: dot(s, t) / (dot(s, s) * dot(t, t)) ** 0.5)
    overlap = unless_empty(p, q, lambda: sum(min(p[g], q.get(g, 0)) for g in p))
    shape = [1 - abs(x - y) / max(x, y, 1) for x, y in [(a.depth, b.depth), (a.branching, b.branching)]]
    return [(1 - alpha) * cosine + alpha * overlap, unless_empty(e, f, entities), *shape]


@given(st.lists(any_signature, min_size=2, max_size=5), any_weights, st.floats(0, 1))
def test_pairs_and_the_index_agree_with_the_naive_definition(several, weights, alpha):
    scoring = {"weights": weights, "order_weight": alpha}
    index = SignatureIndex(dict(enumerate(several)))
    matrix = index.matrix(**scoring)
    for i, a in enumerate(several):
        nearest = {row.pop("trace_id"): list(row.values()) for row in index.nearest(a, **scoring)}
        for j, b in enumerate(several):
            parts = naive(a, b, alpha)
            expected = [sum(part * weight for part, weight in zip(parts, weights, strict=True)), *parts]
            assert astuple(dotstore.simstruct(a, b, **scoring)) == pytest.approx(expected, abs=1e-9)
            assert nearest[j] == pytest.approx(expected, abs=1e-9)
            assert matrix[i, j] == pytest.approx(expected[0], abs=1e-9)


@given(st.lists(any_signature, min_size=1, max_size=4), any_signature)
def test_a_large_index_scores_a_stranger_as_a_pair_would(several, query):
    index = SignatureIndex(dict(enumerate(several * (600 // len(several)))))
    expected = [dotstore.simstruct(query, other).simstruct for other in several] * (600 // len(several))
    assert index.scores(query).tolist() == pytest.approx(expected, abs=1e-9)


@given(any_signature, any_signature, any_weights)
def test_it_is_symmetric_and_exactly_one_for_equals(a, b, weights):
    similarity = dotstore.simstruct(a, b, weights=weights)
    assert similarity == dotstore.simstruct(b, a, weights=weights)
    assert all(0 <= part <= 1 for part in astuple(similarity))
    assert astuple(dotstore.simstruct(a, a, weights=weights)) == (1, 1, 1, 1, 1)
    matrix = SignatureIndex({1: a, 2: b, 3: a}).matrix(weights=weights)
    assert (matrix == matrix.T).all()
    assert matrix[0, 2] == matrix[1, 1] == 1


A = Signature(("DED", "CAL", "VER"), (("Bayes", 0), ("Induction", 1)), 2, 0)
B = Signature(("VER", "DED", "CAL"), (("Bayes", 1),), 4, 1)


def test_a_worked_example():
    # DED CAL weighs 4/7 as the first of two bigrams, and 3/7 as the second.
    steps, entities = (1 + 3 / 7) / 2, 1 / 2 * (1 - 1 / 3)
    total = 0.4 * steps + 0.4 * entities + 0.05
    assert astuple(dotstore.simstruct(A, B)) == pytest.approx((total, steps, entities, 0.5, 0))
    assert dotstore.simstruct(A, B, order_weight=0).steps == 1


@pytest.mark.parametrize(
    "weights", ["no-entities", "0.7,0,.15,.15", "steps=0.7, depth=0.15, branching=0.15", (0.7, 0, 0.15, 0.15)]
)
def test_weights_are_a_preset_numbers_or_named(weights):
    assert dotstore.simstruct(A, B, weights=weights).simstruct == pytest.approx(0.7 * 5 / 7 + 0.075)


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ({"weights": "0.5,0.5,0.5,0.5"}, "sum to 1, not 2"),
        ({"weights": "0.5,0.5"}, "four numbers"),
        ({"weights": "heavy"}, "presets default"),
        ({"weights": {"step": 1}}, "four numbers"),
        ({"weights": "2,-1,0,0"}, "from 0 to 1"),
        ({"weights": "nan,1,0,0"}, "from 0 to 1"),
        ({"order_weight": 1.5}, "order weight"),
    ],
)
def test_bad_weights_are_refused(scoring, message):
    with pytest.raises(dotstore.UsageError, match=message):
        dotstore.simstruct(A, B, **scoring)


def test_sensitivity_spans_the_grid_of_weights():
    spread = dotstore.Similarity(0.5, steps=1, entities=0, depth=1, branching=0).sensitivity()
    assert spread == pytest.approx({"mean": 0.5, "min": 0.4, "max": 0.6, "range": 0.2})


def test_texts_are_analysed_first():
    a, b = "Let x = 2. Then x + 1 = 3. So the answer is 3.", "By the Pythagorean theorem, the side is 5."
    expected = dotstore.simstruct(dotstore.analyze(a).signature, dotstore.analyze(b))
    assert dotstore.simstruct(a, b) == expected
    assert expected.simstruct < 1

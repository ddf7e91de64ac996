"""Bins, categories, distributions, effects and pass@k."""

import json
from statistics import median

import pytest

import dotstore


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Trace n has n + 1 steps, and is right if it is short. Every tenth has a false sum."""
    folder = tmp_path_factory.mktemp("figures")
    records = [
        {
            "steps": ["2 + 2 = 5." if n % 10 == 0 else "So.", *["Then."] * n],
            "model": "ab"[n % 2],
            "dataset": "xyz"[n % 3],
            "problem": f"p{n // 2 % 10}",
            "checkpoint": n // 40,
            "correct": n < 40,
            "meta": {"format_reward": n // 40 / 2},
        }
        for n in range(80)
    ]
    (folder / "log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    with dotstore.open(folder / "runs.db") as store:
        store.ingest(folder / "log.jsonl", without="all", with_=["arithmetic"])
        yield store


def points(axes):
    return [list(zip(*line.get_data(), strict=True)) for line in axes.lines]


def test_a_number_is_binned_and_a_share_has_an_interval_even_at_its_ends(runs):
    axes = dotstore.plot("metric", runs, metric="accuracy", over="steps", by=()).axes[0]
    assert points(axes) == [[(10.5, 1), (30.5, 1), (50.5, 0), (70.5, 0)]]
    band = axes.collections[0].get_paths()[0].vertices
    assert min(y for x, y in band if x == 10.5) == pytest.approx(0.839, abs=0.001)  # Wilson's, for 20 of 20.


def test_categories_are_not_joined_and_the_legend_names_its_column(runs):
    figure = dotstore.plot("metric", runs, metric="accuracy", over="dataset")
    assert [line.get_linestyle() for line in figure.axes[0].lines] == ["None", "None"]
    assert figure.legends[0].get_title().get_text() == "model"


def test_two_metrics_stand_side_by_side_and_one_may_be_in_meta(runs):
    figure = dotstore.plot("metric", runs, metric=["format_reward", "accuracy"], by=())
    assert list(map(points, figure.axes)) == [[[(0, 0), (1, 0.5)]], [[(0, 1), (1, 0)]]]


def test_a_findings_rate_counts_the_traces_without_it(runs):
    assert points(dotstore.plot("findings", runs).axes[0]) == [[(0, 0.1), (1, 0.1)]]


def test_a_distribution_marks_each_groups_median(runs):
    medians = [median(range(1 + row, 81, 2)) for row in (0, 1)]
    assert points(dotstore.plot("distribution", runs).axes[0]) == [[(medians[0], 0)], [(medians[1], 1)]]


def test_effects_are_those_of_drift(runs):
    sets = {"a": "checkpoint = 0", "b": "checkpoint = 1"}
    [row] = dotstore.drift(runs, *sets.values(), measures="steps")
    axes = dotstore.plot("drift", runs, metric="steps", **sets).axes[0]
    [[(low, _), (high, _)]] = axes.collections[0].get_segments()
    assert points(axes)[0] == [(row["effect"], 0)] and 0 < low < row["effect"] < high


def test_pass_at_k_is_what_accuracy_reports(runs):
    [row, _] = dotstore.accuracy(runs, "model", k=[1, 2, 3, 4])
    assert points(dotstore.plot("pass@k", runs).axes[0])[0] == [(k, row[f"pass@{k}"]) for k in (1, 2, 3, 4)]

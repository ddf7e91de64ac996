import json

import pytest
import yaml

import dotstore
from dotstore import Edge
from graph_samples import codes, plan


def test_a_plan_is_the_same_in_json_and_yaml(read_graphs):
    [trace] = read_graphs(plan())
    assert [(n.id, n.name, n.role, n.text) for n in trace.nodes] == [
        (1, "route", "classifier", "Pick a desk"),
        (2, "take_payment", "action", ""),
        (3, "reset_password", "action", "Send a link"),
    ]
    assert (trace.edges, trace.entrypoints) == ((Edge(1, 2, "pay"), Edge(1, 3, "reset")), (1,))
    assert (trace.format, trace.model, trace.temperature, codes(trace)) == ("intent-kit", "small", 0.2, [])
    assert read_graphs(yaml.safe_dump(plan(), sort_keys=False), "plan.yaml") == [trace]


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"description": "x"}, "missing-type"),
        (None, "missing-type"),
        ("action", "bad-config"),
        ({"type": ["action"]}, "bad-config"),
        ({"type": "classifier", "output_labels": "pay"}, "bad-config"),
        ({"type": "action", "llm_config": "small"}, "bad-config"),
    ],
)
def test_a_faulty_node_is_stored_with_an_error(read_graphs, config, code):
    faulty = plan()
    faulty["nodes"]["take_payment"] = config
    [finding] = dotstore.validate(read_graphs(faulty)[0])
    assert (finding.code, finding.severity, finding.node_id) == (code, "error", 2)


@pytest.mark.parametrize("entrypoints", [[], ["nowhere"]])
def test_a_plan_needs_a_real_entrypoint(read_graphs, entrypoints):
    assert codes(read_graphs(plan() | {"entrypoints": entrypoints})[0]) == ["bad-entrypoint"]


def secret_plan():
    secret = plan()
    secret["default_llm_config"]["api_key"] = "HUSH"
    secret["nodes"]["route"]["llm_config"] = {
        "apiKey": "HUSH",
        "headers": [{"Authorization": "HUSH", "X-Auth-Token": "HUSH"}],
        "base_url": "https://me:HUSH@example.org/v1?key=HUSH&v=2",
    }
    return secret


def test_secrets_are_redacted_and_settings_are_not(read_graphs):
    [trace] = read_graphs(secret_plan())
    assert "HUSH" not in repr(trace)
    assert trace.meta["default_llm_config"]["max_tokens"] == 64
    assert (
        trace.nodes[0].meta["llm_config"]["base_url"]
        == "https://[redacted]@example.org/v1?key=[redacted]&v=2"
    )


def test_a_rejected_plan_keeps_no_secret(store, tmp_path):
    path = tmp_path / "plan.json"
    path.write_text(json.dumps(secret_plan() | {"edges": "none"}))
    store.ingest(path)
    rejects = repr(list(store.sql("select * from rejects")))
    assert "take_payment" in rejects and "HUSH" not in rejects


def test_the_kept_source_record_has_no_secret(store, tmp_path):
    path = tmp_path / "plan.yaml"
    path.write_text(yaml.safe_dump(secret_plan()))
    store.ingest(path)
    kept = store.source_record(1)
    assert "take_payment" in kept and "HUSH" not in kept


def test_an_early_plan_gives_its_edges_as_children(read_graphs):
    nodes = {"pay": {"type": "action"}, "route": {"type": "classifier", "children": ["pay"]}}
    [trace] = read_graphs({"root": "route", "nodes": nodes})
    assert (trace.edges, trace.entrypoints) == ((Edge(2, 1),), (2,))

"""The ways in which a policy cheats or decays in training."""

from collections.abc import Iterator

from dotstore import Analyzer, Finding, Trace, UsageError, hookimpl


def watch_rollout(trace: Trace, full_reward: float) -> Iterator[Finding]:
    from dotstore_plugins.analyzers.rollout import answers, language, think_block  # Late, for their patterns.

    if isinstance(full_reward, bool) or not isinstance(full_reward, int | float):
        raise UsageError(f"rollout.full_reward must be a number, not {full_reward!r}")
    if trace.kind == "chain":
        yield from think_block.findings(trace)
        yield from answers.findings(trace)
        yield from language.findings(trace)
    yield from answers.unearned_reward(trace, full_reward)


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "rollout",
            version="1",
            run=watch_rollout,
            description="Broken think blocks, hedged or unsupported answers, unearned rewards and switches of language",
            uses=("grade", "annotations"),
            options={"full_reward": 1.0},
        )
    ]

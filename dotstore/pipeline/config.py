"""All that a process needs to run the same plugins as another."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from dotstore.hooks.registry import PluginSource, Registry, load_registry
from dotstore.pipeline.plan import Plan, make_plan
from dotstore.pipeline.settings import Settings
from dotstore.release import RELEASE


@dataclass(frozen=True)
class PluginConfig:
    """It is pickled without its registry and plan, which each process then makes for itself."""

    sources: tuple[PluginSource, ...] = ()
    settings: Settings = field(default_factory=Settings)
    with_: Collection[str] = ()
    without: Collection[str] = ()
    only: Collection[str] = ()
    timeout: float | None = None

    @cached_property
    def registry(self) -> Registry:
        return load_registry(self.sources)

    @cached_property
    def plan(self) -> Plan:
        return make_plan(
            self.registry.plugins,
            self.settings,
            with_=self.with_,
            without=self.without,
            only=self.only,
            timeout=self.timeout,
        )

    def but(self, **changes: Any) -> "PluginConfig":
        """A changed copy that shares the loaded plugins."""
        changed = replace(self, **changes)
        changed.__dict__["registry"] = self.registry
        return changed

    def inventory(self) -> dict[str, str]:
        """What must be the same in two processes for them to give the same rows."""
        return {
            "dotstore": RELEASE,
            **{f"the reader {reader.name}": reader.version for reader in self.registry.readers},
            **{
                f"the plugin {name}": f"{planned.plugin.version} (fingerprint {planned.identity[:8]})"
                for name, planned in self.plan.plugins.items()
            },
        }

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("registry", "plan")}

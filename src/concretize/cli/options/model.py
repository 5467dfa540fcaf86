from typing import Any

from concretize.cli.model_flags import ModelFlags


class Calling(ModelFlags):
    """Until every command takes ModelFlags."""

    def models(self, role: Any, names: Any = None) -> Any:
        return super().models(names)

    @property
    def trained_from(self) -> Any:
        return self.given.get("trained_from")

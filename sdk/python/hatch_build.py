"""Puts the contract, of which the repository has one copy, into each built package."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Contract(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        inside = Path("cubby_sdk/wit/plugin.wit")
        # A source distribution has it already, and an editable install reads the original.
        if version == "editable" or Path(self.root, "src", inside).exists():
            return
        place = inside if self.target_name == "wheel" else "src" / inside
        build_data["force_include"][str(Path(self.root, "../../wit/plugin.wit"))] = (
            place.as_posix()
        )

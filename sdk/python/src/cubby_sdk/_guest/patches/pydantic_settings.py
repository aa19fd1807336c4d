"""pydantic-settings copies every variable, so any secret would keep FastMCP out of a snapshot."""

from typing import Any

from .. import effects


def patch(module: Any) -> None:
    kind = module.EnvSettingsSource
    load = kind._load_env_vars

    def load_with_prefix(source: Any) -> Any:
        fields = source.settings_cls.model_fields.values()
        # Each of these can lead it to a variable that lacks the prefix.
        looks_further = (
            type(source) is not kind
            or any(field.validation_alias for field in fields)
            or getattr(source, "env_prefix_target", None) == "alias"
        )
        with effects.only_variables("" if looks_further else source.env_prefix):
            return load(source)

    kind._load_env_vars = load_with_prefix

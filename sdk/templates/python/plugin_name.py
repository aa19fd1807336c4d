from cubby_sdk import Plugin

plugin = Plugin("Greets people.")


@plugin.tool(effect="reads")
def greet(name: str) -> str:
    """Greets someone.

    Args:
        name: Who to greet.
    """
    return f"Hello, {name}!"

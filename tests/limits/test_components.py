"""The fixed limits of a component, which are the same with the instance pool and without it."""

import re

import components
import pytest
from confined import ADDRESS_SPACE_KIB, Stdio

# What makes the component, the most that it may have, and what the refusal has to say.
# fmt: off
LIMITS = {
    "memories": (components.memories, 4, r"\b4 memories|memories .* limit of 4\b"),
    "tables": (components.tables, 8, r"\b8 tables|tables .* limit of 8\b"),
    "table elements": (components.table_elements, 200_000, r"\b200,?000 elements|table .* limit of 200000\b"),
    "a table that grows": (components.grown_table, 200_000, r"\b200,?000 elements"),
    "core instances": (components.core_instances, 256, r"\b256 core instances|instances.* maximum of 256\b"),
    "handles": (components.handles, 10_000, r"\b10,?000 (WASI )?handles"),
}
# fmt: on


@pytest.mark.parametrize("pooled", [False, True], ids=["ulimit", "pooled"])
@pytest.mark.parametrize(("make", "most", "name"), LIMITS.values(), ids=LIMITS)
def test_just_past(make, most, name, pooled, new_home):
    home = new_home(pooled=pooled)
    home.install("within", make(most))
    home.install("past", make(most + 1))
    with Stdio(home) as cubby:
        assert cubby.attempt("within_run") is None
        told = cubby.attempt("past_run")
        assert told, "It was served."
        if "past_run" not in cubby.tools():
            told = home.listing()
        assert re.search(name, told), told


@pytest.mark.parametrize("make", [components.memory, components.grown_memory])
def test_the_address_space(make, new_home):
    home = new_home(settings={"limits.memory": "4GiB"})
    home.install("large", make(ADDRESS_SPACE_KIB // 64))
    with Stdio(home) as cubby:
        assert "address space" in cubby.attempt("large_run")


def test_a_listing(serve):
    # Five labels have it.
    extra = {"plugins.puppet.env.EXTRA": f'{{"title": "{"x" * ((4 << 20) // 5)}"}}'}
    with serve("puppet", settings=extra) as cubby:
        assert "listing is larger than 4 MiB" in cubby.home.listing()
        assert "puppet_look" not in cubby.tools()

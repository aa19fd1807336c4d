"""Secrets, tokens and approvals."""

import json
from typing import Any

from growth import Case, Trial
from lab import Lab, names
from serving import Home, Server

from commands import command, data

# The most calls that one caller may have waiting.
WAITING_PER_CALLER = 100


def names_in(entries: list[Any]) -> list[str]:
    return [entry["name"] for entry in entries]


def with_secrets(lab: Lab, count: int) -> Home:
    home = lab.empty_home()
    for name in names(count):
        home.cubby("secret", "set", name, stdin="value")
    return home


def set_secret(lab: Lab, count: int) -> Trial:
    home, last = with_secrets(lab, count), names(count)[-1]
    return Trial(
        lambda: home.cubby("secret", "set", last, stdin="value"),
        lambda _: names_in(data(home, "secret", "list")) == names(count),
        lambda: home.cubby("secret", "remove", last),
    )


def remove_secret(lab: Lab, count: int) -> Trial:
    home, (*rest, last) = with_secrets(lab, count), names(count)
    return command(
        home,
        ["secret", "remove", last],
        lambda _: names_in(data(home, "secret", "list")) == rest,
        lambda: home.cubby("secret", "set", last, stdin="value"),
    )


def with_tokens(lab: Lab, count: int) -> Home:
    home = lab.empty_home()
    for name in names(count):
        home.token(name)
    return home


def create_token(lab: Lab, count: int) -> Trial:
    home, last = with_tokens(lab, count), names(count)[-1]
    return command(
        home,
        ["token", "create", last],
        lambda _: names_in(data(home, "token", "list")) == names(count),
        lambda: home.cubby("token", "revoke", last),
    )


def revoke_token(lab: Lab, count: int) -> Trial:
    home = with_tokens(lab, count)
    return command(
        home,
        ["token", "revoke", "gone"],
        lambda _: names_in(data(home, "token", "list")) == names(count),
        lambda: home.token("gone"),
    )


def listing(home: Home, noun: str, count: int) -> Trial:
    return command(
        home, [noun, "list"], lambda it: set(names(count)) <= set(it.split())
    )


def with_approvals(lab: Lab, count: int) -> Home:
    home = lab.home("puppet", 'plugins.puppet.approve = ["act"]')
    tokens = [home.token(name) for name in names(count // WAITING_PER_CALLER + 1)]
    server = Server(home)
    try:
        for number in range(count):
            client = server.client(tokens[number // WAITING_PER_CALLER])
            client.failure("puppet_act", number=number)
    finally:
        server.stop()
    return home


def list_approvals(lab: Lab, count: int) -> Trial:
    return command(
        with_approvals(lab, count),
        ["approvals", "list", "--json"],
        lambda it: [each["status"] for each in json.loads(it)] == ["waiting"] * count,
    )


def decide(lab: Lab, count: int, verb: str, opposite: str, status: str) -> Trial:
    home = with_approvals(lab, count)
    last = data(home, "approvals", "list")[-1]["id"]
    return command(
        home,
        ["approvals", verb, last],
        lambda _: data(home, "approvals", "list")[-1]["status"] == status,
        lambda: home.cubby("approvals", opposite, last),
    )


CASES = [
    Case("`secret set`", set_secret, 10, "secrets"),
    Case(
        "`secret list`",
        lambda lab, count: listing(with_secrets(lab, count), "secret", count),
        10,
        "secrets",
    ),
    Case("`secret remove`", remove_secret, 10, "secrets"),
    Case("`token create`", create_token, 10, "tokens"),
    Case(
        "`token list`",
        lambda lab, count: listing(with_tokens(lab, count), "token", count),
        10,
        "tokens",
    ),
    Case("`token revoke`", revoke_token, 10, "tokens"),
    Case("`approvals list`", list_approvals, 10, "calls waiting"),
    Case(
        "`approvals grant`",
        lambda lab, count: decide(lab, count, "grant", "deny", "granted"),
        10,
        "calls waiting",
    ),
    Case(
        "`approvals deny`",
        lambda lab, count: decide(lab, count, "deny", "grant", "denied"),
        10,
        "calls waiting",
    ),
]

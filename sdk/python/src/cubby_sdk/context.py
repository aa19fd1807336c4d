"""The request being served."""

import json
from dataclasses import dataclass

from ._errors import NeedsTask
from ._host import Level, Listing, current
from ._json import Object


@dataclass(frozen=True)
class Folder:
    """A granted folder or file, at its real path."""

    path: str
    writable: bool


def request_id() -> str:
    """The id that the audit log has for this request."""
    return current().request_id()


def subject() -> str | None:
    """A stable id of the authenticated caller, or None on a local connection."""
    return current().subject()


def client_capabilities() -> Object:
    """The client's MCP capabilities, less those that this plugin is not granted."""
    return dict(json.loads(current().client_capabilities()))


def meta() -> Object:
    """The request's `_meta`, less the protocol's own keys."""
    return dict(json.loads(current().meta() or "{}"))


def folders() -> list[Folder]:
    """What this call may read and write."""
    return current().folders()


def in_task() -> bool:
    return current().in_task()


def require_task() -> None:
    """Unless the call is a task, has the host start it again as one."""
    if not in_task():
        raise NeedsTask


def resumed() -> str | None:
    """The `resume_with` of the last round of questions."""
    return current().resumed()


def progress(
    done: float, total: float | None = None, message: str | None = None
) -> None:
    current().progress(float(done), None if total is None else float(total), message)


def log(message: object, level: Level = "info") -> None:
    current().log(level, str(message))


def resource_updated(uri: str) -> None:
    """Tells this caller's subscribers that one of the plugin's own resources changed."""
    current().resource_updated(uri)


def list_changed(which: Listing) -> None:
    """Has the host make this list again and tell its clients."""
    current().list_changed(which)

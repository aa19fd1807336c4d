"""The SDK's values as those of the contract."""

import sys
import traceback
from typing import Any

from .. import _content as sdk
from .._errors import Error, Invalid, NeedsInput, NeedsTask, NotFound, Question
from .._json import Object, dumps
from .._need import Credential, Need
from .bindings import exports, types


def json(value: Object | None) -> str | None:
    return None if value is None else dumps(value)


def label(it: sdk.Label) -> Any:
    return types.Label(it.name, it.title, it.description, json(it.extra))


def link(it: sdk.Link) -> Any:
    return types.Link(it.uri, it.mime_type, label(it))


def document(it: sdk.Document) -> Any:
    body = (
        types.Body_Text(it.body)
        if isinstance(it.body, str)
        else types.Body_Bytes(it.body)
    )
    return types.Document(it.uri, it.mime_type, body, json(it.extra))


def content(it: sdk.Content) -> Any:
    match it:
        case str():
            return types.Content_Text(it)
        case sdk.Image():
            return types.Content_Image(types.Media(it.mime_type, bytes(it.data)))
        case sdk.Audio():
            return types.Content_Audio(types.Media(it.mime_type, bytes(it.data)))
        case sdk.Document():
            return types.Content_Document(document(it))
        case sdk.Link():
            return types.Content_Link(link(it))
        case sdk.Block():
            return types.Content_Other(dumps(it.fields))
    raise TypeError(f"a {type(it).__name__} is no kind of content")


def need(it: Need) -> Any:
    about, detail = exports.about, it.detail
    if isinstance(detail, Credential):
        place = (
            dumps(detail.detail) if isinstance(detail.detail, dict) else detail.detail
        )
        form = _case(about, "CredentialForm", detail.form, place)
        detail = about.Credential(detail.net, form, detail.help_url)
    return about.Need(_case(about, "Access", it.access, detail), it.why, it.is_optional)


def stop(error: BaseException) -> Any:
    match error:
        case NeedsInput():
            ask = [(key, _question(it)) for key, it in error.questions.items()]
            return types.Stop_NeedsInput(types.Questions(ask, error.state))
        case NeedsTask():
            return types.Stop_NeedsTask()
        case Invalid():
            return types.Stop_Invalid(str(error))
        case NotFound():
            return types.Stop_NotFound(str(error))
        case Error():
            return types.Stop_Failed(str(error))
    sys.stderr.write("".join(traceback.format_exception(error)))
    return types.Stop_Failed(f"{type(error).__name__}: {error}")


def _question(it: Question) -> Any:
    return _case(
        types, "Question", it.kind, None if it.kind == "roots" else dumps(it.params)
    )


def _case(module: Any, variant: str, name: str, value: object) -> Any:
    case = getattr(module, f"{variant}_{name.title().replace('-', '')}")
    return case() if value is None else case(value)

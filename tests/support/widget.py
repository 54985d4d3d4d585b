"""Sending a TFRView the front end's requests, with no browser."""

import json
from enum import Enum
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from tfrwidget._protocol.view import Status
from tfrwidget._widget.dispatch import HANDLERS

EVERYTHING = {"scope": "", "filter": "", "sort": None}


def send(view, op, is_other=False, **arguments):
    """One reply, as the front end gets it. It must have the type that the handler declares."""
    sent = []
    view.send = lambda body, buffers: sent.append((json.dumps(body, allow_nan=False), buffers))
    request = {"rid": "r", "op": op, "args": arguments, "isOther": is_other}
    view._on_request(None, json.loads(json.dumps(request)), [])  # noqa: SLF001
    [(text, buffers)] = sent
    reply = json.loads(text, object_hook=lambda item: buffers[item["$"]] if "$" in item else item)
    assert conforms(reply["status"], Status), reply["status"]
    if "result" in reply:
        assert conforms(reply["result"], get_type_hints(HANDLERS[op])["return"]), reply["result"]
    return reply


def reply_to(view, op, **arguments):
    """The reply, once it is no longer pending."""
    while "pending" in (reply := send(view, op, **arguments)):
        pass
    return reply


def ask(view, op, **arguments):
    """The result of a request that must succeed."""
    reply = reply_to(view, op, **arguments)
    assert "error" not in reply, reply["error"]
    return reply["result"]


def scan(view):
    """Work until the view rests, as the front end does, and give the status."""
    while not (status := reply_to(view, "work")["status"])["isResting"]:
        pass
    return status


def labels(view, **query):
    """The record numbers of a list's first rows."""
    query = EVERYTHING | query
    while ask(view, "list", query=query)["doing"]:
        pass
    page = ask(view, "rows", query=query, start=0, count=20, columns=[], side=80)
    return [row["label"] for row in page["rows"]]


def conforms(value, declared):
    origin, arguments = get_origin(declared), get_args(declared)
    if origin is Literal:
        return value in arguments
    if origin in (Union, UnionType):
        return any(conforms(value, each) for each in arguments)
    if origin is list:
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    if origin is tuple or issubclass(declared, tuple):
        types = arguments or get_type_hints(declared).values()
        is_whole = isinstance(value, list) and len(value) == len(types)
        return is_whole and all(map(conforms, value, types))
    if is_typeddict(declared):
        hints = get_type_hints(declared)
        has_keys = isinstance(value, dict) and declared.__required_keys__ <= set(value) <= set(
            hints
        )
        return has_keys and all(conforms(item, hints[key]) for key, item in value.items())
    if issubclass(declared, Enum):
        return value in [member.value for member in declared]
    return type(value) in ((int, float) if declared is float else (declared,))

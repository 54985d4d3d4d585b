"""A page of a file's bytes, with the tree that says what each of them is."""

from typing import Any

from .._base.phrases import counted
from .._protocol.record import AnnotatedBytes, ByteNode
from .._protos.anatomy import Anatomy, Node, Role, Span, preview
from .._records.damage import Cause
from .._records.excerpt import Excerpt, FieldKind, FrameField

PAGE_BYTES = 1024
_DAMAGE_NOTES = {
    Cause.ZEROED_BYTES: ("zeros", "Zeros stand where a record should start."),
    Cause.BAD_HEADER: (
        "skipped",
        "With no length to trust, all up to the next valid header is lost.",
    ),
    Cause.CUT_HEADER: ("cut header", "The file ends inside a record's header."),
}
# Of bytes that cannot be taken apart, so the tree has nothing else to show.
_FAULT_NOTES = {
    Cause.CUT_STREAM: "The file ends here, before its compressed stream does.",
    Cause.CORRUPT_STREAM: "Unpacking fails here. The fault itself may lie earlier.",
    Cause.STREAM_CHECKSUM: "The checksum of the compressed stream does not match its content.",
    Cause.TRAILING_BYTES: "These bytes follow the end of the compressed stream.",
    Cause.BAD_CHUNK: "This chunk of records fails its hash, or cannot be unpacked.",
    Cause.MISSING_INDEX: "The file should end in a footer that lists its chunks.",
    Cause.OVERSIZED_RECORD: "This chunk is over the size limit, so it is not unpacked.",
    Cause.STRAY_FILE: "No record starts in this file.",
}


class BytePages:
    """`descriptor` names the payload's fields; without one, `is_message` numbers them."""

    def __init__(self, excerpt: Excerpt, kind: str, descriptor: Any, is_message: bool) -> None:
        self.excerpt = excerpt
        self._kind = kind
        self._anatomy = None
        if excerpt.payload is not None and is_message:
            self._anatomy = Anatomy(excerpt.payload, excerpt.payload_size, descriptor)

    def page(self, number: int, seconds: float) -> AnnotatedBytes:
        """Every position in the reply is an offset in the file."""
        excerpt = self.excerpt
        pages = max(1, -(-(excerpt.stop - excerpt.start) // PAGE_BYTES))
        number = min(max(number, 0), pages - 1)
        start = excerpt.start + number * PAGE_BYTES
        data = excerpt.read(start, min(PAGE_BYTES, excerpt.stop - start))
        shown = range(start, start + len(data))
        nodes = [node for field in excerpt.fields for node in self._nodes(field, shown, seconds)]
        return {
            "page": number,
            "pages": pages,
            "pageBytes": PAGE_BYTES,
            "first": excerpt.start,
            "start": start,
            "data": data,
            "nodes": [
                ByteNode(
                    depth=node.depth,
                    start=node.start,
                    end=node.end,
                    name=node.name,
                    text=node.text,
                    spans=node.spans,
                )
                for node in nodes
            ],
            "checksums": [
                {"of": found.of, "stored": _hex(found.stored), "computed": _hex(found.computed)}
                for field in excerpt.fields
                if (found := field.checksum)
            ],
        }

    def _nodes(self, field: FrameField, shown: range, seconds: float) -> list[Node]:
        name, start, end, note = field.name, field.start, field.end, field.description
        match field.kind:
            case FieldKind.PAYLOAD:
                return self._payload_nodes(start, end, shown, seconds)
            case FieldKind.CHECKSUM:
                return [_checksum_node(field)]
            case FieldKind.LENGTH:
                return [_leaf(name, start, end, "length", note, f"{field.number:,}")]
        if field.cause:
            return [_damage_node(field, field.cause)]
        return [_leaf(name, start, end, "other", note)]

    def _payload_nodes(self, body: int, end: int, shown: range, seconds: float) -> list[Node]:
        payload = self.excerpt.payload
        if not self._anatomy:
            text = preview(payload, 0, len(payload)) if payload else ""
            return [_leaf("payload", body, end, "value", "The payload, as it was written.", text)]
        nodes = [Node(0, body, end, "payload", f"{self._kind} · {counted(end - body, 'byte')}", [])]
        for node in self._anatomy.nodes(range(shown.start - body, shown.stop - body), seconds):
            spans = [s._replace(start=s.start + body, end=s.end + body) for s in node.spans]
            start, stop = node.start + body, min(end, node.end + body)
            nodes.append(Node(node.depth + 1, start, stop, node.name, node.text, spans))
        return nodes


def _leaf(name: str, start: int, end: int, role: Role, note: str, text: str = "") -> Node:
    text = text or counted(end - start, "byte")
    return Node(0, start, end, name, text, [Span(start, end, role, note)])


def _damage_node(field: FrameField, cause: Cause) -> Node:
    if cause is Cause.EMPTY_FILE:
        name, note, text = "end of file", "", "no bytes are here"
    elif cause is Cause.CUT_RECORD:
        text = f"The record lacks {counted(field.number, 'byte')}"
        name, note = "cut", f"{text}."
    elif cause in _DAMAGE_NOTES:
        (name, note), text = _DAMAGE_NOTES[cause], ""
    else:
        name = "not a TFRecord" if cause is Cause.STRAY_FILE else cause.replace("-", " ")
        note = text = _FAULT_NOTES[cause]
    return _leaf(name, field.start, field.end, "damage", note, text)


def _checksum_node(field: FrameField) -> Node:
    name, start, end, checksum = field.name, field.start, field.end, field.checksum
    if not checksum:
        note = "The record is over the size limit, so this is not checked."
        return _leaf(name, start, end, "checksum", note, "not checked")
    verdict = f"These bytes give {_hex(checksum.computed)} instead."
    note = f"{field.description} {'It matches.' if checksum.matches else verdict}"
    role: Role = "checksum" if checksum.matches else "damage"
    return _leaf(name, start, end, role, note, _hex(checksum.stored))


def _hex(checksum: int) -> str:
    return f"0x{checksum:08x}"

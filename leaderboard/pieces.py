"""A reply made of pieces that are compressed apart, so that those which all readers share are compressed once."""

import re
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence

from flask import Response, render_template, request
from markupsafe import Markup

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LAST_BLOCK = b"\x03\0"
_WORTH_COMPRESSING = 2048


class Piece:
    def __init__(self, content: str | bytes, level: int = zlib.Z_DEFAULT_COMPRESSION) -> None:
        self.plain = content.encode() if isinstance(content, str) else content
        if (size := len(self.plain)) < _WORTH_COMPRESSING:
            self.deflated = struct.pack("<xHH", size, size ^ 0xFFFF) + self.plain  # Deflate's stored block.
        else:
            compressor = zlib.compressobj(level, wbits=-zlib.MAX_WBITS)
            self.deflated = compressor.compress(self.plain) + compressor.flush(zlib.Z_SYNC_FLUSH)


class Frame:
    """A template rendered once for all readers. It calls `slot(name)` for whatever differs between them."""

    def __init__(self, template: str, **context: object) -> None:
        # No escaped text can spell a comment.
        page = render_template(template, slot=Markup("<!--slot {}-->").format, **context)
        first, *rest = re.split(r"<!--slot (\w+)-->", page)
        self._first = Piece(first)
        self._rest = [(slot, Piece(text)) for slot, text in zip(rest[::2], rest[1::2], strict=True)]

    def filled(self, slots: Mapping[str, Callable[[], Sequence[Piece]]]) -> list[Piece]:
        return [self._first, *(piece for slot, after in self._rest for piece in (*slots[slot](), after))]


def reply_of(pieces: Sequence[Piece], mimetype: str) -> Response:
    """One gzip stream: `gzip.compress` cannot reuse a piece, and browsers read only the first of several streams."""
    body, headers = b"".join(piece.plain for piece in pieces), {"Vary": "Accept-Encoding"}
    if request.accept_encodings["gzip"]:
        trailer = struct.pack("<II", zlib.crc32(body), len(body))
        body = b"".join([_GZIP_HEADER, *(piece.deflated for piece in pieces), _LAST_BLOCK, trailer])
        headers["Content-Encoding"] = "gzip"
    return Response(body, headers=headers, mimetype=mimetype)

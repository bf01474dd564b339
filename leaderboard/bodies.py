"""A reply made of pieces, each compressed once however many replies hold it."""

import hashlib
import struct
import zlib
from functools import cached_property

_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x03\x00"


class Piece:
    def __init__(self, plain: bytes) -> None:
        self.plain = plain

    @cached_property
    def deflated(self) -> bytes:
        """Whole blocks that refer to nothing before them, so any may follow any."""
        deflater = zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS)
        return deflater.compress(self.plain) + deflater.flush(zlib.Z_FULL_FLUSH)


class Body:
    def __init__(self, *pieces: Piece | bytes) -> None:
        self._pieces = [piece if isinstance(piece, Piece) else Piece(piece) for piece in pieces]

    @cached_property
    def plain(self) -> bytes:
        return b"".join(piece.plain for piece in self._pieces)

    @cached_property
    def gzipped(self) -> bytes:
        trailer = struct.pack("<II", zlib.crc32(self.plain), len(self.plain))
        return b"".join((_GZIP_HEADER, *(piece.deflated for piece in self._pieces), _LAST_BLOCK, trailer))

    @cached_property
    def tag(self) -> str:
        return hashlib.sha256(self.plain).hexdigest()

"""The stamp of a PNG or GIF: a comment at its end, with the checksum of all the bytes before that."""

import re
from pathlib import Path
from zlib import crc32

from knomic.support.files import Stamp, checksum, maker_mark, read_mark, replacing

_PNG_END, _GIF_END = b"\0\0\0\0IEND\xaeB`\x82", b";"
_PNG_COMMENT, _GIF_COMMENT = b"tEXtComment\0", b"\x21\xfe"
_STAMP = re.compile(rb"(?:.{4}tEXtComment\0|\x21\xfe.)(made by [ -~]+)(?:.{4}.{12}|\0;)\Z", re.DOTALL)
_LONGEST_STAMP = 256


def write_picture(path: Path, picture: bytes, maker: str) -> None:
    end = _PNG_END if picture.endswith(_PNG_END) else _GIF_END
    content = picture.removesuffix(end)
    mark = maker_mark(maker, checksum(content)).encode()
    if end == _PNG_END:
        chunk = _PNG_COMMENT + mark
        comment = (len(chunk) - len("tEXt")).to_bytes(4) + chunk + crc32(chunk).to_bytes(4)
    else:
        comment = _GIF_COMMENT + len(mark).to_bytes(1) + mark + b"\0"
    with replacing(path) as scratch:
        scratch.write_bytes(content + comment + end)


def picture_stamp(picture: bytes) -> Stamp | None:
    found = _STAMP.search(picture, max(0, len(picture) - _LONGEST_STAMP))
    return read_mark(found[1].decode(), picture[: found.start()]) if found else None

"""Zip archives, such as Inspect's .eval logs. Nothing is extracted: each member is read as a stream."""

import io
import posixpath
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from dotstore.errors import ReadError
from dotstore.reading.containers.item import Item, Member, NotALogError, Request
from dotstore.reading.options import past_limit
from dotstore.reading.source import HEAD_BYTES, ByteSource, guarded, stream_of, unzstd

_ZSTANDARD = 93  # zipfile reads this method only from Python 3.14.
_LOCAL_HEADER = struct.Struct("<26xHH")


def read_archive(
    source: ByteSource, file: Path, request: Request, read: Callable[[ByteSource, Request], Iterator[Item]]
) -> Iterator[Item]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, EOFError) as error:
        raise ReadError(f"the zip archive is damaged or cut short: {error}") from error
    # Of members with one name the last stands, as when Inspect writes a sample again.
    members = {info.filename: info for info in archive.infolist() if not info.is_dir()}
    if "[Content_Types].xml" in members or "mimetype" in members:
        archive.close()
        raise NotALogError("an office document; save a table as CSV")
    root = source.path or Path("-")

    def items(name: str) -> Iterator[Item]:
        if name not in members:
            return
        if members[name].file_size > request.limits.bytes:
            raise ReadError(f"expands to {past_limit(request.limits, 'bytes')}")
        opener = partial(_open, archive, file, members[name])
        with ByteSource(
            opener, path=root / name.lstrip("/"), encoding=source.encoding, warn=source.warn
        ) as member:
            yield from read(member, replace(request, resume=None, patient=False))

    def beside(name: str, other: str) -> Iterator[Item]:
        return items(posixpath.normpath(posixpath.join(posixpath.dirname(name), other)))

    with archive:
        for count, name in enumerate(sorted(members, key=_natural_order), 1):
            if not name.startswith("__MACOSX/"):
                yield Item(
                    name, member=Member(root / name.lstrip("/"), partial(items, name), partial(beside, name))
                )
            source.position = file.stat().st_size * count // len(members)


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _open(archive: zipfile.ZipFile, file: Path, info: zipfile.ZipInfo) -> io.BufferedReader:
    def chunks() -> Iterator[bytes]:
        if info.flag_bits & 1:
            raise ReadError("is encrypted: unzip it first")
        if info.header_offset < 0:
            raise zipfile.BadZipFile("a member lies outside the archive")
        if info.compress_type == _ZSTANDARD:
            yield from _zstandard_chunks(file, info)
        else:
            with archive.open(info) as member:
                yield from iter(partial(member.read, HEAD_BYTES), b"")

    return stream_of(guarded(partial(next, chunks(), b"")))


def _zstandard_chunks(file: Path, info: zipfile.ZipInfo) -> Iterator[bytes]:
    with file.open("rb") as raw:
        raw.seek(info.header_offset)
        raw.seek(sum(_LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        end = raw.tell() + info.compress_size
        expanded = unzstd(stream_of(lambda: raw.read(min(HEAD_BYTES, end - raw.tell()))))
        left, checksum = info.file_size, 0
        while chunk := expanded.read(min(HEAD_BYTES, left)):
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
            if not left and checksum != info.CRC:
                break
            yield chunk
        if checksum != info.CRC:
            raise zipfile.BadZipFile("its checksum is wrong")

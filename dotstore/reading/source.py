"""A log's bytes: where they come from, decompressed, and turned into UTF-8."""

import codecs
import io
import json
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from dotstore.errors import ReadError

HEAD_BYTES = 64 * 1024
_CHUNK = 256 * 1024
_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# A log that was truncated while open also begins with NUL bytes, so those alone do not show UTF-16 or UTF-32.
_WIDE = re.compile(rb"\xff\xfe|(?:\0\0)?\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("dotstore-windows-1252", _as_windows_1252)


class _Pulled(io.RawIOBase):
    """A stream of whatever a function returns, after some bytes that were already read."""

    def __init__(self, pull: Callable[[], bytes], first: bytes = b"") -> None:
        self._pull = pull
        self._waiting = memoryview(first)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        waiting = self._waiting or memoryview(self._pull())
        count = min(len(buffer), len(waiting))
        buffer[:count] = waiting[:count]
        self._waiting = waiting[count:]
        return count


def stream_of(pull: Callable[[], bytes], first: bytes = b"") -> io.BufferedReader:
    return io.BufferedReader(_Pulled(pull, first), HEAD_BYTES)


def peek(stream: io.BufferedReader, enough: Callable[[bytes], bool]) -> tuple[bytes, io.BufferedReader]:
    """The first bytes of a stream, and the stream as if they had not been read."""
    head = b""
    fault: ReadError | None = None
    try:
        while not enough(head) and (chunk := stream.read1(max(HEAD_BYTES, len(head)))):
            head += chunk
    except ReadError as error:
        if not head:
            raise
        fault = error  # What came before the damage is still worth reading.

    def pull() -> bytes:
        if fault:
            raise fault
        return stream.read1(_CHUNK)

    return head, stream_of(pull, head)


class ByteSource:
    """A file, an archive's member or a pipe. All but a pipe can be opened more than once."""

    def __init__(
        self,
        origin: Path | BinaryIO | Callable[[], IO[bytes]],
        *,
        path: Path | None = None,
        size: int | None = None,
        encoding: str | None = None,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._origin = origin
        self._size = size
        self._resources = ExitStack()
        self.path = origin if isinstance(origin, Path) else path
        self.encoding = encoding
        self.warn = warn
        #: Bytes read by the stream that was last active.
        self.position = 0
        self.compressed = False
        #: Whether offsets in the stream are offsets in a file, so that reading can go on from one.
        self.resumable = isinstance(origin, Path)

    def __enter__(self) -> "ByteSource":
        return self

    def __exit__(self, *details: object) -> None:
        self._resources.close()

    @property
    def suffix(self) -> str:
        name = self.path.name.lower() if self.path else ""
        return Path(Path(name).stem if name.endswith(_COMPRESSED_SUFFIXES) else name).suffix

    def open_at(self, offset: int) -> io.BufferedReader:
        """The bytes as they are stored."""
        origin = self._origin
        if isinstance(origin, Path):
            file: IO[bytes] = self._resources.enter_context(origin.open("rb"))
            if offset:
                file.seek(offset)
        else:
            file = self._resources.enter_context(origin()) if callable(origin) else origin
        read = getattr(file, "read1", file.read)

        def pull() -> bytes:
            nonlocal offset
            chunk: bytes = read(_CHUNK if self._size is None else max(min(_CHUNK, self._size - offset), 0))
            self.position = offset = offset + len(chunk)
            return chunk

        return stream_of(pull)

    def open_bytes(self) -> io.BufferedReader:
        """The bytes after any decompression."""
        magic, stream = peek(self.open_at(0), lambda head: len(head) >= 10)
        if (expanded := _decompressed(magic, stream)) is None:
            return stream
        self.compressed, self.resumable = True, False
        return stream_of(guarded(lambda: expanded.read1(_CHUNK)))

    def as_utf8(self, head: bytes, stream: io.BufferedReader) -> io.BufferedReader:
        """The stream in UTF-8 with LF or CRLF line ends. Bytes in Windows-1252 are left to `decode`."""
        encoding = json.detect_encoding(head) if _WIDE.match(head) else self.encoding
        only_cr = b"\r" in head.partition(b"\n")[0].rstrip(b"\r\0")  # Cells may still hold LF.
        if not only_cr and (encoding is None or codecs.lookup(encoding).name.startswith("utf-8")):
            return stream
        self.resumable = False
        errors = "replace" if encoding else "dotstore-windows-1252"
        text = io.TextIOWrapper(stream, encoding or "utf-8", errors, newline=None if only_cr else "")
        return stream_of(guarded(lambda: text.read(HEAD_BYTES).encode(errors="replace"), "cannot be decoded"))

    def open_text(self) -> io.BufferedReader:
        return self.as_utf8(*peek(self.open_bytes(), lambda head: len(head) >= HEAD_BYTES))

    def decode(self, data: bytes) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            if self.encoding or (error.reason == "unexpected end of data" and data[:1] in b"{["):
                return data.decode(errors="replace")
            self.warn("is not UTF-8, and was read as Windows-1252; if that is wrong, pass --encoding")
            return data.decode(errors="dotstore-windows-1252")

    def reopenable(self, stream: io.BufferedReader) -> "ByteSource":
        """This source, or if it is a pipe, a copy of what `stream` has made of it."""
        origin = self._origin
        if callable(origin) or (isinstance(origin, Path) and origin.is_file()):
            return self
        copy = ByteSource(self.on_disk(stream), warn=self.warn)
        return self._resources.enter_context(copy)

    def on_disk(self, stream: io.BufferedReader) -> Path:
        """A file with the bytes of `stream`, for formats that need to seek."""
        if self.resumable and self.path and self.path.is_file():
            return self.path
        path = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="dotstore-"))) / "log"
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return path


def guarded(pull: Callable[[], bytes], fault: str = "is damaged or cut short") -> Callable[[], bytes]:
    """`pull`, with each decompressor's own kind of error turned into a `ReadError`."""

    def checked() -> bytes:
        try:
            return pull()
        except Exception as error:
            if isinstance(error, ReadError) or (isinstance(error, OSError) and error.errno):
                raise
            raise ReadError(f"the file {fault}: {error}") from error

    return checked


def _decompressed(magic: bytes, stream: io.BufferedReader) -> io.BufferedIOBase | None:
    if magic.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.GzipFile(fileobj=stream)
    if re.match(rb"BZh\d1AY&SY", magic):
        import bz2

        return bz2.BZ2File(stream)
    if magic.startswith(b"\xfd7zXZ\0"):
        import lzma

        return lzma.LZMAFile(stream)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        return unzstd(stream)
    return None


def unzstd(stream: IO[bytes]) -> io.BufferedIOBase:
    import zstandard

    return cast(
        io.BufferedIOBase, zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
    )

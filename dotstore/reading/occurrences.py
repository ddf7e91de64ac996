"""Remember what one file has given, which may be millions of samples."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

from dotstore.model.identity import digest_of

#: Identical samples are numbered by trying 0, 1, 2 and so on. From this many on, the next number is cached.
_MANY = 4


class Seen:
    """Which strings have been added, in about 20 bytes each. A set needs over 100."""

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        #: By the first two bytes of a string's hash, the other ten of each, end to end.
        self._tails: dict[bytes, bytearray] = defaultdict(bytearray)
        self._count = 0
        for text in earlier:
            self.add(text)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, text: str) -> bool:
        head, tail = _hashed(text)
        return tail in self._tails.get(head, b"")

    def add(self, text: str) -> bool:
        """Returns whether it was new."""
        head, tail = _hashed(text)
        tails = self._tails[head]
        if is_new := tail not in tails:
            tails += tail
            self._count += 1
        return is_new


def _hashed(text: str) -> tuple[bytes, bytes]:
    """Digests are hashed again, as those in an export are untrusted and could all share a prefix."""
    short = blake2b(text.encode(), digest_size=12).digest()
    return short[:2], short[2:]


class Occurrences(Seen):
    """A file's digests. Identical samples are counted, so that ten of them stay ten traces."""

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        super().__init__(earlier)
        self._next: dict[str, int] = {}

    def digest(self, key: str, given: str | None = None) -> str:
        """The digest of the next sample with this key. An export's own digest is kept."""
        if given:
            self.add(given)
            return given
        occurrence = self._next.get(key, 0)
        while not self.add(digest := digest_of(key, occurrence)):
            occurrence += 1
        if occurrence >= _MANY:
            self._next[key] = occurrence + 1
        return digest

"""Cut the text of a Diagram of Thought into blocks, each with a role tag or an `@node` record or both."""

import re
from dataclasses import dataclass, field

ROLES = ("problem", "proposer", "critic", "summarizer")

_TOKEN = re.compile(
    rf"<(?P<close>/?)(?P<role>(?i:{'|'.join(ROLES)}))(?:[ \t]+\w+=[^<>\n]{{1,80}})?>"
    r"|@(?P<record>node|edge|status|entails|eq|prop)[ \t]+(?=\w+[ \t]*=)"
    r"|@@len=(?P<length>[0-9]{1,12})@@"
)
_FIELD = re.compile(r"""[ \t,]*+(\w++)[ \t]*+=[ \t]*+("[^"\n]{0,80}"|<\w{0,80}>|[^\s<,`]{0,80})""")
_PROP_BODY = re.compile(rf"[^\n]*?(?=</(?:{'|'.join(ROLES)})>|$)", re.MULTILINE)
_ENDS_LINE = re.compile(r"[ \t]*+(?:$|</|@)", re.MULTILINE)
#: What Markdown may put before a tag or a record on its line.
_DECORATION = " \t\r*#>-"
_RECORD_KEYS = {"id", "role", "src", "dst", "kind", "target", "mark", "just", "witness"}


@dataclass(frozen=True)
class TypedRecord:
    kind: str
    fields: dict[str, str]
    #: What follows the fields of an `@prop`.
    body: str
    source: str

    def word(self, key: str) -> str | None:
        """A field that holds a keyword, without the case and punctuation that a model may add."""
        return self.fields.get(key, "").rstrip(".;*").lower() or None

    @property
    def is_legend(self) -> bool:
        """Whether it only shows the syntax, as in `@node id=<n> role={problem|proposer}`."""
        return any(
            value.startswith(("<", "{", "...", "…")) or "|" in value or value in ("N", "n", "i", "j")
            for value in self.fields.values()
        )


@dataclass
class TaggedBlock:
    tag: str | None = None
    node: TypedRecord | None = None
    records: list[TypedRecord] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    closed: bool = False

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    @property
    def role(self) -> str | None:
        return (self.node and self.node.word("role")) or self.tag

    def awaits(self, node: TypedRecord) -> bool:
        """Whether an `@node` is this tag's own. It may even follow the closing tag."""
        role = node.word("role")
        return self.node is None and (role == self.tag or (role not in ROLES and not self.closed))

    def expects(self, record: TypedRecord) -> bool:
        return record.kind != "node" or self.awaits(record)


@dataclass
class Scan:
    blocks: list[TaggedBlock] = field(default_factory=list)
    #: The text that belongs to no block, such as a preamble.
    outside: list[str] = field(default_factory=list)
    #: Records that come before any block.
    early: list[TypedRecord] = field(default_factory=list)

    @property
    def open_block(self) -> TaggedBlock | None:
        return self.blocks[-1] if self.blocks and not self.blocks[-1].closed else None

    def add_text(self, text: str) -> None:
        block = self.open_block
        (block.pieces if block else self.outside).append(text)

    def add_tag(self, role: str) -> None:
        last = self.open_block
        if last and last.tag is None and last.role == role and not last.text:
            last.tag = role
        else:
            self.blocks.append(TaggedBlock(tag=role))

    def add_record(self, record: TypedRecord) -> None:
        last = self.blocks[-1] if self.blocks else None
        if record.kind != "node":
            (last.records if last else self.early).append(record)
        elif last and last.awaits(record):
            last.node = record
        else:
            self.blocks.append(TaggedBlock(node=record))


def scan(text: str) -> Scan:
    """Tags and records count at the start of a line or straight after another, and records at its end too."""
    found = Scan()
    taken = position = 0
    while token := _TOKEN.search(text, position):
        _, newline, lead = text[position : token.start()].rpartition("\n")
        starts_line = bool(newline or position == taken) and not lead.strip(_DECORATION)
        start = token.start() - (len(lead) if starts_line else 0)
        block, quoted, position = found.open_block, lead.endswith("`"), token.end()
        if token["length"]:
            literal = _literal(text, position, int(token["length"]))
            found.add_text(text[taken : token.start()] + literal)
            taken = position = position + len(literal)
        elif token["record"]:
            record, end = _record(text, token)
            follows_prose = block and block.expects(record) and not quoted and _ENDS_LINE.match(text, end)
            position = end
            if (starts_line or follows_prose) and not record.is_legend:
                found.add_text(text[taken:start])
                found.add_record(record)
                taken = position = end + (starts_line and text.startswith("\n", end))
        elif token["close"]:
            if block and not quoted and (starts_line or token["role"].lower() in (block.tag, block.role)):
                found.add_text(text[taken : token.start()])
                block.closed, taken = True, position
        # A list whose items begin with tags describes the roles.
        elif (starts_line and lead.strip() != "-") or text.startswith("@node ", position):
            found.add_text(text[taken:start])
            found.add_tag(token["role"].lower())
            taken = position = position + 2 * (lead.endswith("**") and text.startswith("**", position))
    found.add_text(text[taken:])
    return found


def _literal(text: str, start: int, size: int) -> str:
    """The characters that fill `size` bytes of UTF-8."""
    characters = text[start : start + size].encode(errors="replace")[:size].decode(errors="ignore")
    return text[start : start + len(characters)]


def _record(text: str, token: re.Match[str]) -> tuple[TypedRecord, int]:
    fields: dict[str, str] = {}
    end = token.end()
    # Prose may follow on the same line, and `x = 3` there is no field.
    while (pair := _FIELD.match(text, end)) and (not fields or pair[1] in _RECORD_KEYS - fields.keys()):
        fields[pair[1]] = pair[2].strip("\"'")
        end = pair.end()
    body = ""
    if token["record"] == "prop" and (rest := _PROP_BODY.match(text, end)):
        body, end = rest[0].strip(), rest.end()
    return TypedRecord(token["record"], fields, body, text[token.start() : end]), end

"""Checking XML before a faster or laxer parser sees it.

Expat, as used here, opens no file or address. Later parsers get the document without its own DOCTYPE, so
they see only entities that were checked.
"""

import codecs
import re
from xml.parsers import expat

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File

MAX_ENTITY_LENGTH = 1_000
_REFERENCE = re.compile(r"&([^\s&;#]+);")
_COMMENT_OR_CDATA = re.compile(rb"<!(?:--.*?-->|\[CDATA\[(.*?)\]\]>)", re.DOTALL)
_EMPTY_LITERAL = re.compile(rb'rdf:parseType="Literal"(?= */>|></)')
_CHUNK_BYTES = 1 << 24
_CUT_SHORT = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def checked_xml(file: File) -> bytes:
    """The well-formed document as UTF-8, with its lines where they were."""
    content = file.content()
    prolog = _Prolog(file.name)
    try:
        for start in range(0, len(content), _CHUNK_BYTES):
            prolog.parser.Parse(content[start : start + _CHUNK_BYTES], False)
        prolog.parser.Parse(b"", True)
    except expat.ExpatError as error:
        where = place(file.name, error.lineno)
        if error.code in _CUT_SHORT:
            raise InputError(f"{where}: the XML stops early, so the file is cut short. Download it again.") from None
        raise InputError(f"{where}: the XML is malformed ({expat.ErrorString(error.code)}). Mend that line.") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{file.name} declares an encoding that is not read ({error}). Save it as UTF-8.") from None

    marks = {
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
        b"<\0": "utf-16-le",
        b"\0<": "utf-16-be",
    }
    encoding = marks.get(content[:2], prolog.encoding)
    body = memoryview(content)[prolog.root_offset :]
    declarations = "".join(f'<!ENTITY {name} "{value}">' for name, value in prolog.entities().items())
    opening = (f"<!DOCTYPE root [{declarations}]>" if declarations else "") + "\n" * (prolog.root_line - 1)
    document = opening.encode() + (body if encoding == "utf-8" else str(body, encoding).encode())
    # The RDF parser refuses CDATA, a comment inside a text, and an empty XML literal.
    return _EMPTY_LITERAL.sub(b"", _COMMENT_OR_CDATA.sub(_as_text, document))


def _as_text(found: re.Match[bytes]) -> bytes:
    if found[1] is None:
        return b"\n" * found[0].count(b"\n")
    return found[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")


class _Prolog:
    """Notes what comes before the root element."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._declared: dict[str, str] = {}
        self.encoding, self.root_offset, self.root_line = "utf-8", 0, 1
        self.parser = expat.ParserCreate()
        self.parser.XmlDeclHandler = self._on_declaration
        self.parser.EntityDeclHandler = self._on_entity
        self.parser.StartElementHandler = self._on_root

    def entities(self) -> dict[str, str]:
        """Each entity's text, with the entities inside it written out."""
        return {name: value.replace('"', "&quot;") for name, value in self._declared.items()}

    def _on_declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = (encoding or "utf-8").lower()

    def _on_entity(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        where = place(self._name, self.parser.CurrentLineNumber)
        if value is None or is_parameter or "<" in value:
            raise InputError(
                f"{where}: the entity '{name}' is not plain text, and entities may not bring in markup, "
                "files or addresses. Write its content in place."
            )
        self._declared[name] = self._expanded(value, name)
        # An earlier entity may refer to this one.
        for earlier, text in self._declared.items():
            if f"&{name};" in text:
                self._declared[earlier] = self._expanded(text, earlier)

    def _expanded(self, value: str, name: str) -> str:
        if len(value) <= MAX_ENTITY_LENGTH:
            value = _REFERENCE.sub(lambda reference: self._declared.get(reference[1], reference[0]), value)
        if len(value) > MAX_ENTITY_LENGTH or len(self._declared) >= MAX_ENTITY_LENGTH:
            raise InputError(
                f"{place(self._name, self.parser.CurrentLineNumber)}: the entity '{name}' passes "
                f"the limit of {MAX_ENTITY_LENGTH:,} entities, each of as many characters. "
                "Write its text in place."
            )
        return value

    def _on_root(self, name: str, attributes: dict[str, str]) -> None:
        self.root_offset, self.root_line = self.parser.CurrentByteIndex, self.parser.CurrentLineNumber
        self.parser.StartElementHandler = None

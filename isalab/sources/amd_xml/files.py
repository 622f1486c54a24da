"""Finds the XML documents in a user's file, which is one of them or a zip, and streams them."""

import re
import stat
import zipfile
import zlib
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lxml import etree

from isalab.errors import IsalabError
from isalab.sources.amd_xml.elements import READERS, ElementError
from isalab.sources.amd_xml.records import Specification
from isalab.sources.paths import PathLike, as_path, file_error, unreadable
from isalab.sources.wrong_files import failed_download, other_format

MAX_BYTES = 256 * 2**20
MAX_ZIP_BYTES = 4 * 2**30
# Bounds the tree in memory, which is cleared after each instruction, encoding, format or operand type.
MAX_RECORD_BYTES = 2 * 2**20
MAX_MEMBERS = 100
_CHUNK_BYTES = 2**16


class _ForeignDocument(IsalabError):
    """XML of another kind, which a zip may hold beside AMD's."""


@dataclass(frozen=True)
class Document:
    """An XML file of which only the start has been read."""

    path: Path
    member: zipfile.ZipInfo | None = None
    architecture: str = ""
    overlay_id: str | None = None
    base_schema: str | None = None

    @property
    def source(self) -> str:
        return f"{self.path}:{self.member.filename}" if self.member else str(self.path)

    def error(self, cause: str, line: object = None) -> IsalabError:
        return file_error(self.source, cause, line)

    def read(self) -> Specification:
        found = Specification(self.source, self.architecture, self.base_schema, overlay_id=self.overlay_id)
        parser = _parser(events=("end",), tag={tag for _, tag in READERS})
        held = 0
        try:
            for chunk in _chunks(self):
                held += len(chunk)
                if held > MAX_RECORD_BYTES:
                    raise self.error(f"one element is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB.")
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if reader := READERS.get((getattr(element.getparent(), "tag", ""), element.tag)):
                        reader(element, found)
                        _forget(element)
                        held = 0
        except ElementError as error:
            raise self.error(str(error), error.line) from None
        except etree.XMLSyntaxError as error:
            raise self.error(_syntax_cause(error), error.lineno) from None
        try:
            parser.close()
        except etree.XMLSyntaxError as error:
            raise self.error("the file is cut short. Download it again.", error.lineno) from None
        return found


def find_documents(path: PathLike) -> list[Document]:
    whole = Document(as_path(path))
    if not _head(whole).startswith(b"PK"):
        return [_identify(whole)]
    try:
        with zipfile.ZipFile(whole.path) as archive:
            members = [member for member in archive.infolist() if _is_xml(PurePosixPath(member.filename))]
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise whole.error("the zip is cut short or damaged. Download it again.") from None
    if len(members) > MAX_MEMBERS:
        raise whole.error(f"holds more than the limit of {MAX_MEMBERS} XML files.")
    if sum(member.file_size for member in members) > MAX_ZIP_BYTES:
        raise whole.error(f"unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GiB.")
    documents = []
    for member in members:
        try:
            documents.append(_identify(Document(whole.path, member)))
        except _ForeignDocument:
            continue
    if not documents:
        raise whole.error("holds none of AMD's ISA XML files. A zip inside it is not opened.")
    return documents


def _is_xml(name: PurePosixPath) -> bool:
    # macOS adds a ._NAME of metadata for each file.
    return name.suffix.lower() == ".xml" and not name.name.startswith("._")


def _parser(**options: Any) -> Any:
    return etree.XMLPullParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        **options,
    )


def _chunks(document: Document) -> Generator[bytes, None, None]:
    member = document.member
    # Python unpacks the other methods without a bound on memory.
    if member and (
        member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    ):
        raise document.error("is encrypted, or packed by a method other than deflate. Unpack it first.")
    try:
        # It is opened more than once, which a pipe does not allow.
        if not stat.S_ISREG(document.path.stat().st_mode):
            raise document.error("cannot be read (not a regular file).")
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(document.path.open("rb"))
            if member:
                file = stack.enter_context(stack.enter_context(zipfile.ZipFile(file)).open(member))
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise unreadable(document.source, error) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError):
        raise document.error("the zip is damaged. Download it again.") from None


def _head(document: Document) -> bytes:
    with closing(_chunks(document)) as chunks:
        return next(chunks, b"")


def _identify(document: Document) -> Document:
    head = _head(document)
    if cause := failed_download(head) or other_format(head):
        raise document.error(cause)
    # zipfile stops at the size that a member states.
    if (document.member.file_size if document.member else document.path.stat().st_size) > MAX_BYTES:
        raise document.error(f"larger than the limit of {MAX_BYTES >> 20} MiB.")
    parser = _parser(events=("start",))
    try:
        parser.feed(head)
        fault = None
    except etree.XMLSyntaxError as error:
        fault = document.error(_syntax_cause(error), error.lineno)
    root = next((element for _, element in parser.read_events()), None)
    if root is None:
        raise fault or document.error("not XML, or cut short. Expected AMD's zip or one XML file of it.")
    if root.tag not in ("Spec", "IsaAdditions"):
        raise _ForeignDocument(
            f"{document.source}: its root is <{root.tag}>, not AMD's <Spec> or <IsaAdditions>."
        )
    if root.getroottree().docinfo.doctype:
        raise document.error("has a DOCTYPE. AMD's files have none, and entities are not expanded.")
    if fault:
        raise fault
    if root.tag == "IsaAdditions":
        name, identifier = root.get("BaseArchitecture", ""), root.get("Id", "unnamed")
        document = replace(document, overlay_id=identifier, base_schema=root.get("BaseSchemaVersion"))
    else:
        name = root.findtext("ISA/Architecture/ArchitectureName", "")
    if not name.strip():
        raise document.error("names no architecture at its start. Is it cut short?")
    return replace(document, architecture=name.strip())


def _syntax_cause(error: etree.XMLSyntaxError) -> str:
    if "depth" in error.msg:
        return "its elements are nested more deeply than the limit of 256."
    return f"not valid XML ({re.sub(r', line .*', '', error.msg)}). Is it cut short, or another kind of file?"


def _forget(element: etree._Element) -> None:
    """Frees all that has been parsed up to the end of `element`."""
    element.clear()
    while (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent

"""`read_isa`: AMD's machine-readable specification as a target."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from isalab.catalog.lookup import TargetLike, find_target, one_or_many
from isalab.catalog.targets import Target
from isalab.errors import IsalabError, IsalabWarning
from isalab.frames import build_frame
from isalab.machine_code.amd_xml.forms import FormBuilder
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.sources.amd_xml.overlays import apply_overlay
from isalab.sources.amd_xml.records import Specification
from isalab.sources.format_names import formats_frame
from isalab.sources.paths import PathLike

if TYPE_CHECKING:
    from isalab.sources.amd_xml.files import Document


class XmlIsa(Isa):
    """An instruction set from AMD's XML. Each frame is a new copy."""

    def __init__(self, specification: Specification, additions: tuple[str, ...]) -> None:
        target = _catalog_target(specification.architecture)
        built = FormBuilder(specification, partial(_bundled_form, target))
        if not built.forms:
            why = "".join(f" For one, {reason}." for reason in list(built.undecodable.values())[:1])
            raise IsalabError(f"{specification.source}: has no instruction that can be decoded.{why}")
        rows = [row for _, row in sorted(built.descriptions.items())]
        super().__init__(
            specification.architecture,
            built.encodings,
            built.forms,
            lambda: rows,
            target.architecture.wave_sizes if target else (64, 32),
            target.name if target else None,
        )
        self.schema = specification.schema
        self.released = specification.released
        self.additions = additions
        self._formats = specification.formats
        self._operand_types = specification.operand_types
        self._undecodable = built.undecodable

    @property
    def formats(self) -> pd.DataFrame:
        """The columns of `formats()`, and AMD's own `data_type`, `components` and `description`."""
        named = formats_frame({name: record.bits for name, record in self._formats.items()})
        own = build_frame(
            ({"name": name, **record._asdict()} for name, record in self._formats.items()),
            {"name": "string", "data_type": "string", "components": "Int64", "description": "string"},
            index="name",
        )
        own["description"] = own["description"].fillna(named.pop("description"))
        return named.join(own)

    @property
    def operand_types(self) -> pd.DataFrame:
        """`names` maps each code to its name, and `fields` lists the parts of a control word."""
        rows = (
            record._asdict()
            | {
                "name": name,
                "names": dict(record.names),
                "fields": tuple(part.name for part in record.fields),
            }
            for name, record in self._operand_types.items()
        )
        lists = dict.fromkeys(("subtypes", "names", "fields"), "object")
        return build_frame(rows, {"name": "string", "description": "string", **lists}, index="name")

    @property
    def undecodable(self) -> pd.DataFrame:
        """The rows of `instructions` that `decode` and `encode` do not know, and why."""
        columns = ("mnemonic", "encoding", "reason")
        rows = (dict(zip(columns, (*key, why), strict=True)) for key, why in self._undecodable.items())
        return build_frame(rows, dict.fromkeys(columns, "string"))


def read_isa(
    path: PathLike, architecture: TargetLike | None = None, *, additions: PathLike | Iterable[PathLike] = ()
) -> XmlIsa:
    """Reads AMD's machine-readable ISA, for an architecture that isalab does not bundle.

    Args:
        path: AMD's zip, or one XML file.
        architecture: Picks a file of the zip, by AMD's name or by a target.
        additions: One or several `<IsaAdditions>` files to apply.

    Returns:
        A target for `instructions`, `operands`, `encodings`, `decode`, `fields` and `encode`. It also has
        `.formats`, `.operand_types` and `.undecodable`.

    Example:
        >>> isa = isalab.read_isa("amdgpu_isa_rdna4.xml")
        >>> isalab.decode("BE820104", isa).mnemonic[0]
        's_mov_b64'
    """
    from isalab.sources.amd_xml.files import find_documents  # Keeps lxml out of `import isalab`.

    documents = find_documents(path)
    base = _choose(documents, architecture)
    overlays = [each for each in documents if each.overlay_id and each.architecture == base.architecture]
    for extra in one_or_many(additions or ()):
        overlays += find_documents(extra)
    specification = base.read()
    if not re.fullmatch(r"1\.[012](\.\d+)?", specification.schema or ""):
        _warn(f"{base.source} has schema {specification.schema}. The reader knows 1.0 to 1.2.")
    for overlay in overlays:
        if not overlay.overlay_id:
            raise overlay.error("is a whole architecture, not an <IsaAdditions> overlay.")
        apply_overlay(specification, overlay.read())
    isa = XmlIsa(specification, tuple(str(overlay.overlay_id) for overlay in overlays))
    if len(missing := isa.undecodable):
        mnemonic, encoding, reason = missing.iloc[0]
        _warn(
            f"{base.source}: {len(missing)} of its rows cannot be decoded, such as {mnemonic} ({encoding}): "
            f"{reason}. See .undecodable."
        )
    return isa


def _warn(message: str) -> None:
    warnings.warn(message, IsalabWarning, stacklevel=3)


def _choose(documents: "list[Document]", architecture: TargetLike | None) -> "Document":
    bases = [document for document in documents if not document.overlay_id]
    if not bases:
        raise documents[0].error(
            f"only adds to {documents[0].architecture}. Read its file, with this one as `additions`."
        )
    chosen = bases
    if architecture is not None:
        target = _catalog_target(architecture)
        wanted = {_key(architecture), _key(target.architecture.name if target else architecture)}
        chosen = [each for each in bases if each.member and each.member.filename == architecture] or [
            each
            for each in bases
            if _key(each.architecture) in wanted or (each.member and _key(each.member.filename) in wanted)
        ]
    if len(chosen) == 1:
        return chosen[0]
    names = sorted({each.architecture for each in chosen or bases})
    if not chosen:
        raise IsalabError(f"{bases[0].path}: has no {architecture!r}. It has {', '.join(names)}.")
    if len(names) == 1:
        names = [each.member.filename for each in chosen if each.member]
    raise IsalabError(f"{bases[0].path}: holds {', '.join(names)}. Pass one of these as `architecture`.")


def _key(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower()).removeprefix("amd")


def _catalog_target(name: TargetLike) -> Target | None:
    try:
        return find_target(name)
    except IsalabError:
        return None


def _bundled_form(target: Target | None, mnemonic: str, size: int) -> Form | None:
    try:
        forms = find_isa(target.name).forms_named(mnemonic) if target else []
    except IsalabError:
        return None
    return next((form for form in forms if form.encoding.size == size), None)

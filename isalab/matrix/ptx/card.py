"""The lines of a card that are particular to NVIDIA."""

from isalab.catalog.targets import all_targets
from isalab.matrix.instructions import form_instruction, instructions_on
from isalab.matrix.lookup import target_list
from isalab.matrix.ptx.forms import Form, sizes_text
from isalab.words import counted, plain

_ISSUERS = {"mma": "one warp", "wgmma": "a warpgroup of 128 lanes", "tcgen05.mma": "one thread"}


def ptx_summary(form: Form, target: str, shape: str) -> dict[str, str]:
    lines = _move_lines(form) if form.is_move else _product_lines(form, target, shape)
    if form.sizes:
        lines["Count" if form.is_move else "N"] = sizes_text(form)
    lines["Targets"] = target_list(name + "a" * form.needs_exact_target for name in form.targets)
    return lines | ({"Note": form.note} if form.note else {})


def _product_lines(form: Form, target: str, shape: str) -> dict[str, str]:
    lines = {"Shape": f"{shape}; issued by {_ISSUERS[form.opcode]}", "Cycles": _cycles(form, target)}
    if form.opcode == "tcgen05.mma":
        pair = " Lanes 128 to 255 are the second CTA's 0 to 127." * (form.ctas == 2)
        lines["Tensor memory"] = f"PTX's layout {form.kind[-1]}.{pair}"
        lines["Name"] = "In PTX the shape and types are in the instruction descriptor, not in the name."
    return lines


def _cycles(form: Form, target: str) -> str:
    """Only the target's own family of instructions reaches its published rate."""
    own = form_instruction(form, target)
    is_native = form.opcode != "mma" or target not in ("sm_90", "sm_100", "sm_103")
    dtype = "fp8" if form.is_padded else own.dtype
    for rate in instructions_on(all_targets()[target], None):
        if (rate.dtype, rate.sparse) == (dtype, own.sparse) and rate.accumulator in (None, own.accumulator):
            blocks, m, n, k = form.shape
            least = 2 * blocks * m * n * k / form.ctas / rate.ops_per_clock
            peak = f"{plain(rate.ops_per_clock)} ops per SM and clock ({rate.product_line})"
            caveat = "" if is_native or own.dtype == "fp64" else ", which mma.sync does not reach"
            cycles = "1 cycle" if least == 1 else f"{least:g} cycles"
            return f"unknown. At the peak of {peak}{caveat}, an SM would take {cycles} for each."
    return "unknown"


def _move_lines(form: Form) -> dict[str, str]:
    blocks, rows, columns, _ = form.shape
    way = "into" if "ld" in form.opcode else "out of"
    if form.opcode.startswith("tcgen05"):
        cells = f"{rows} lanes by {counted(columns, 'column')} of tensor memory"
        return {"Moves": f"{cells}{', twice,' * (blocks > 1)} {way} one warp's registers"}
    count = "one matrix" if blocks == 1 else f"{blocks} matrices"
    return {
        "Moves": f"{count} of {rows} rows of 16 bytes in shared memory, {way} one warp's registers",
        "Addresses": f"Lane {f'{rows} * b + ' * (blocks > 1)}i gives the address of row i"
        + " of block b" * (blocks > 1),
    }

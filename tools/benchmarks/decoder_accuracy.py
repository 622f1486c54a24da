"""How often `decode` agrees with LLVM 22: on fresh random instructions, and on a folder of code objects.

python -m tools.benchmarks.decoder_accuracy [--seed N] [--tries N]
python -m tools.benchmarks.decoder_accuracy --objects FOLDER --target gfx942
"""

import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np

import isalab
from isalab.machine_code.search import generations
from tools.commands import parser_for
from tools.isa_probe.random_code import random_instructions

_LINE = re.compile(r"^\t(.*?)\s*// [0-9A-F]+: ((?:[0-9A-F]{8} ?)+)", re.MULTILINE)
_COMMENT = re.compile(r" ?/\*.*?\*/")


def disagreements(
    target: str, known: list[tuple[bytes, str]], wave: int | None = None
) -> list[tuple[str, str, bool]]:
    """LLVM's text, ours, and whether the mnemonic and size still agree. Each is decoded on its own."""
    padding = isalab.encode("s_nop", target) * 5
    frame = isalab.decode(b"".join(code + padding for code, _ in known), target, wave=wave).set_index(
        "offset"
    )
    ours = dict(zip(frame.index, zip(frame["size"], frame["text"], strict=True), strict=True))
    found, offset = [], 0
    for code, text in known:
        size, own = ours[offset]
        if (size, own) != (len(code), text):
            found.append((text, own, (size, own.split()[0]) == (len(code), text.split()[0])))
        offset += len(code) + len(padding)
    return found


def _random(seed: int, tries: int, targets: list[str], shown: int) -> None:
    for target in targets:
        known = random_instructions(target, tries, seed)
        wrong = disagreements(target, known)
        named = 1 - sum(not same for _, _, same in wrong) / len(known)
        print(
            f"{target:8} {len(known):6} instructions: mnemonic and size {named:.3%}, "
            f"text {1 - len(wrong) / len(known):.3%}"
        )
        for text, own, _ in wrong[:shown]:
            print(f"    LLVM: {text}\n    ours: {own}")


def _objects(folder: Path, target: str, shown: int) -> None:
    total = unknown = 0
    wrong: Counter[tuple[str, str]] = Counter()
    for path in sorted(folder.rglob("*.co")):
        listing = subprocess.check_output(
            ["llvm-objdump-22", "-d", "-z", f"--mcpu={target}", path], text=True
        )
        lines = _LINE.findall(listing)
        words = "".join(dwords for _, dwords in lines).replace(" ", "")
        frame = isalab.decode(_swapped(words), target, full_vgprs=True)
        ours = dict(zip(frame["offset"].tolist(), frame["text"].tolist(), strict=True))
        offset, is_lost = 0, False
        for text, dwords in lines:
            own = ours.get(offset, "(inside another instruction)")
            # After a dword that it rejects, LLVM reads the rest of that instruction as others.
            is_lost = text.startswith(".long") or (is_lost and offset not in ours)
            offset += 4 * len(dwords.split())
            if is_lost:
                unknown += 1
                continue
            total += 1
            is_label = (
                re.match(r"s_(c?branch|call)\w* .*[A-Za-z_]\w*$", text) and own.split()[0] == text.split()[0]
            )
            if own != text and not is_label:
                wrong[text, own] += 1
    print(f"{target}: {wrong.total():,} of {total:,} differ ({1 - wrong.total() / total:.5%} agree).")
    beyond = sum(
        count for (text, own), count in wrong.items() if _COMMENT.sub("", own) != _COMMENT.sub("", text)
    )
    print(f"{beyond:,} differ in more than comments, such as full VGPR numbers.")
    print(f"{unknown:,} lines are not counted: they are parts of instructions that LLVM rejects.")
    for (text, own), count in wrong.most_common(shown):
        print(f"  {count:7} LLVM: {text}\n          ours: {own}")


def _swapped(dwords: str) -> bytes:
    return np.frombuffer(bytes.fromhex(dwords), ">u4").astype("<u4").tobytes()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tries", type=int, default=200_000)
    parser.add_argument("--objects", type=Path)
    parser.add_argument("--target", action="append")
    parser.add_argument("--show", type=int, default=5, help="how many disagreements to print")
    options = parser.parse_args()
    if options.objects:
        _objects(options.objects, options.target[0], options.show)
    else:
        _random(options.seed, options.tries, options.target or generations(), options.show)


if __name__ == "__main__":
    main()

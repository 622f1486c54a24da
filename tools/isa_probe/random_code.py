"""Random valid instructions with LLVM's text. It knows nothing of isalab's tables, so it can test them."""

import random
from collections import Counter

from isalab.catalog.targets import all_targets
from tools.isa_probe.llvm import Disassembler

# Source codes that announce SDWA, DPP or a literal, which plain chance would rarely hit.
_SPECIAL_SOURCES = (0xE9, 0xEA, 0xF9, 0xFA, 0xFE, 0xFF)


def random_instructions(
    target: str, tries: int, seed: int, wave: int | None = None
) -> list[tuple[bytes, str]]:
    """Disassembles random words, assembles the text, and keeps what then reads back the same."""
    generator = random.Random(seed)
    llvm = Disassembler(target, wave or all_targets()[target].architecture.wave_sizes[0])
    texts: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for reading in (llvm.read_guarded(_random_word(generator)) for _ in range(tries)):
        if reading:
            text = reading[1].split(";")[0].strip()
            counts[text.split()[0]] += 1
            if (
                counts[text.split()[0]] <= 2 + tries // 20_000
            ):  # Or a few short opcodes would crowd out the rest.
                texts[text] = None
    assembled = [
        (result[1], text) for text, result in zip(texts, llvm.assemble(list(texts)), strict=True) if result
    ]
    again = [llvm.read_guarded(int.from_bytes(code, "little")) for code, _ in assembled]
    return [
        (code, text)
        for (code, text), reading in zip(assembled, again, strict=True)
        if reading == (len(code), text)
    ]


def _random_word(generator: random.Random) -> int:
    word = 0
    for byte in range(20):
        word |= generator.choice((0, 0, generator.getrandbits(8), generator.getrandbits(5) << 2)) << 8 * byte
    # The top bits pick the encoding and opcode. Most encodings start with 11.
    top = generator.choice(
        (generator.getrandbits(6), 0x2F, 0x1F, 0x34, 0x35, *(48 + generator.getrandbits(4) for _ in range(5)))
    )
    opcode_bits = generator.choice((10, 10, 13, 18))
    word = (
        word & ~(0xFFFFFFFF >> 26 - opcode_bits << 26 - opcode_bits)
        | top << 26
        | generator.getrandbits(opcode_bits) << 26 - opcode_bits
    )
    if generator.random() < 0.1:  # A destination of EXEC.
        word = word & ~0xFF | 126
    if generator.random() < 0.25:
        shift = generator.choice((0, 32))
        word = word & ~(0x1FF << shift) | generator.choice(_SPECIAL_SOURCES) << shift
    return word | (generator.getrandbits(1) * (1 << 40 | 1 << 49 | generator.getrandbits(1) << 58))

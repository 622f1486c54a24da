"""The pages as GitHub shows them. `mkdocs build --strict` checks the site."""

import re

import pytest

import isalab


@pytest.fixture(scope="module")
def pages(root):
    """The text of each page, without its code blocks."""
    paths = [root / "README.md", *(root / "docs").glob("*.md")]
    return {path: re.sub(r"(?ms)^ *```.*?```$", "", path.read_text(encoding="utf-8")) for path in paths}


def links(page, text):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere(pages):
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, text in pages.items()
        for target, anchor in links(page, text)
        if not target.exists() or (anchor and anchor not in anchors(pages[target]))
    ]
    assert broken == []


def test_every_picture_is_used(root, pages):
    linked = {target for page, text in pages.items() for target, _ in links(page, text)}
    assert set((root / "docs/images").iterdir()) - linked == set()


def test_the_front_page_lists_every_page(root, pages):
    front = root / "docs/README.md"
    listed = {target for target, _ in links(front, pages[front])}
    assert set(pages) - listed == {front, root / "README.md"}


def test_every_public_name_is_in_a_guide(root):
    guides = set((root / "docs").glob("*.md")) - {root / "docs/reference.md"}
    text = "".join(path.read_text(encoding="utf-8") for path in guides)
    names = [*isalab.__all__, *isalab.views.__all__, *(f"plots.{name}" for name in isalab.plots.__all__)]
    names += [f"course.{name}" for name in isalab.course.__all__]
    assert [name for name in names if not re.search(rf"(`|isalab\.|views\.){name}\b", text)] == []


def test_the_readme_fits_two_screens(root):
    lines = (root / "README.md").read_text(encoding="utf-8").splitlines()
    assert len(lines) <= 80
    assert max(len(re.sub(r"\]\(.*?\)", "", line)) for line in lines) <= 125

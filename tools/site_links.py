"""A MkDocs hook that copies into the site each file outside docs/ that a page links to.

So a link such as `../data/written/sources.csv` works on the site, as it does on GitHub.
"""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

_OUTSIDE = re.compile(r"\]\(\.\./([^)#]+)")
_FOLDER = "repository"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = Path(config.docs_dir).parent
    linked = {name for page in files.documentation_pages() for name in _OUTSIDE.findall(page.content_string)}
    for name in sorted(linked):
        if (root / name).is_file():  # MkDocs reports the others as broken links.
            files.append(File.generated(config, f"{_FOLDER}/{name}", abs_src_path=str(root / name)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return _OUTSIDE.sub(rf"]({_FOLDER}/\1", markdown)

"""What MkDocs needs to make a site of pages that are written to be read in the repository too.

The README is the home page, and each file or folder that a page links to becomes a page.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
LINK = re.compile(r"(^```.*?^```)|\]\((?!\w+:|#)([^)#\s]+)", re.MULTILINE | re.DOTALL)
SHOWN_AS_TEXT = {"", ".cff", ".ipynb", ".js", ".json", ".py", ".toml", ".txt"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = ["README.md", *(f"docs/{page.src_uri}" for page in files.documentation_pages())]
    done = set()
    while waiting:
        if (path := waiting.pop()) in done:
            continue
        done.add(path)
        if earlier := files.get_file_from_path(address(path)):
            files.remove(earlier)
        text = relinked(path, waiting)
        files.append(File.generated(config, address(path), content=text))
    return files


def address(path: str) -> str:
    """Where on the site a path of the repository is."""
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return "source/" + re.sub(r"(^|/)\.", r"\1", path).removesuffix(".md") + ".md"


def relinked(path: str, linked: list[str]) -> str:
    """The page for `path`. What it links to outside `docs/` is added to `linked`."""

    def moved(link: re.Match[str]) -> str:
        if link[1]:
            return link[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link[2]))
        if not (ROOT / target).exists():
            raise PluginError(f"{path} links to {link[2]}, which does not exist")
        if not target.startswith("docs/"):
            linked.append(target)
        return "](" + posixpath.relpath(address(target), posixpath.dirname(address(path)) or ".")

    return LINK.sub(moved, as_markdown(ROOT / path, path))


def as_markdown(file: Path, title: str) -> str:
    if file.suffix == ".md":
        return file.read_text("utf-8")
    if file.is_dir():
        lines = [f"# {title}/", ""]
        for inner in sorted(file.iterdir()):
            name, has_page = inner.name, inner.suffix in SHOWN_AS_TEXT
            if not name.startswith((".", "__")):
                lines.append(f"- [`{name}`]({file.name}/{name})" if has_page else f"- `{name}`")
        return "\n".join(lines)
    return f"# {title}\n\n````{file.suffix[1:]}\n{file.read_text('utf-8')}\n````\n"

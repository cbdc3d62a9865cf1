"""Settings of Sphinx. The pages are plain Markdown, which also reads well in the repository."""

import re
from pathlib import Path

project = html_title = "mlsupertree"
extensions = ["myst_parser"]
myst_heading_anchors = 4
smartquotes = False  # It would turn the two hyphens of a flag into a dash.
highlight_language = "text"
html_theme = "furo"
html_show_copyright = html_copy_source = html_use_index = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]


def add_menu(app, name, source):
    """Lists under an index the pages of its folder, and the indexes below, that it links to."""
    if Path(name).name == "index":
        pages = dict.fromkeys(re.findall(r"\]\(([\w-]+(?:/index)?)\.md\)", source[0]))
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "```"])


def refuse_downloads(app, tree):
    """MyST would offer any linked file outside the manual as a download, and not warn."""
    from sphinx.addnodes import download_reference
    from sphinx.util.logging import getLogger

    for link in tree.findall(download_reference):
        getLogger(__name__).warning("%s is no page of the manual", link["reftarget"], location=link)


def setup(app):
    app.connect("source-read", add_menu)
    app.connect("doctree-read", refuse_downloads)

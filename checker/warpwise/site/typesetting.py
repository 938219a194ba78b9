"""Has Sphinx make the pages, their menu and their search from Markdown."""

import html
import sys
from pathlib import Path

from warpwise.site import programs
from warpwise.site.runtime import WEB
from warpwise.viz import theme

_LIGHT_AND_DARK = {
    "ww-passed": ("#12692f", "#6fd38c"),
    "ww-failed": ("#b3103f", "#ff8fa8"),
    "ww-suspect": ("#805300", "#e9c46a"),
    "ww-keyword": ("#7a2fb0", "#d2a8ff"),
    "ww-literal": ("#8f4e00", "#ffb870"),
    "ww-string": ("#1a6e3a", "#8fd9a0"),
    "ww-name": ("#0a5aa6", "#85c1ff"),
    "ww-comment": ("#5f636a", "#a3a8b0"),
    "ww-filter": ("none", theme.FILTER),
}
_SETTINGS = {
    "extensions": ["myst_parser"],
    "myst_heading_anchors": 4,
    "smartquotes": False,  # It would turn the `--` of a flag into a dash.
    "highlight_language": "none",
    "pygments_dark_style": "github-dark",
    "templates_path": [str(WEB)],
    "html_theme": "furo",
    "html_theme_options": {
        "top_of_page_buttons": [],
        "enable_search_shortcuts": False,  # They would take each `/` that is typed into an editor.
        "light_css_variables": {name: light for name, (light, _) in _LIGHT_AND_DARK.items()},
        "dark_css_variables": {name: dark for name, (_, dark) in _LIGHT_AND_DARK.items()},
    },
    "html_sidebars": {
        "**": [
            "sidebar/brand.html",
            "sidebar/search.html",
            "sidebar/scroll-start.html",
            "menu.html",
            "sidebar/scroll-end.html",
        ]
    },
    "html_static_path": ["_static"],
    "html_favicon": str(WEB / "icon.svg"),
    "html_css_files": ["page.css"],
    "html_js_files": [("page.js", {"type": "module"})],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}


def typeset(sources: Path, site: Path, title: str) -> None:
    """A link that leads nowhere is an error."""
    titled = _SETTINGS | {"project": title, "html_title": html.escape(title)}
    settings = "".join(f"{name} = {value!r}\n" for name, value in titled.items())
    (sources / "conf.py").write_text(settings, encoding="utf-8")
    options = "--quiet", "--fail-on-warning", "--doctree-dir", sources.with_name("doctrees")
    programs.run("making the pages", sys.executable, "-m", "sphinx", *options, sources, site)
    (site / ".nojekyll").touch()  # or GitHub Pages would leave out the folders whose names begin with `_`


def contents(caption: str, pages: list[str]) -> str:
    """A part of the menu."""
    return f"\n\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n" + "\n".join(pages) + "\n```\n"

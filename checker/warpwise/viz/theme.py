"""Makes pictures follow a dark theme. The kernel cannot know the theme, so a style sheet decides in the page.

A picture is a plain, light PNG, which any front end can show. Where the page is dark, a CSS filter turns its
lightness over and keeps its hues. The style sheet is an output of its own: a front end shows only one form of
an output, so HTML in the picture's own would need a second copy of the PNG.
"""

import base64

from warpwise.diagnostics.terminal import notebook_shell

SOFTWARE = "Warpwise"  # A PNG that is made for display says so in its header, and that is how CSS finds it.
PICTURE = "warpwise-picture"  # the class of any other image that is to follow the theme
_SHEET = "warpwise-theme"  # the class of the style sheet's own output

# Inverting also turns each hue into its opposite, so the hues are turned back. White becomes #1a1a1a.
# Any darker, and pale yellow would be lost in it; any brighter, and text would be lost in strong fills.
FILTER = "invert(0.91) hue-rotate(180deg) brightness(1.12)"

_VS_CODE = ':is([data-vscode-theme-kind="vscode-dark"], [data-vscode-theme-kind="vscode-high-contrast"])'
_DARK_PAGES = [
    '[data-jp-theme-light="false"]',  # JupyterLab, Notebook 7 and nbconvert
    _VS_CODE,
    'html[theme="dark"]',  # Colab
    '[data-theme="dark"]',  # most static sites
]


def _mark() -> str:
    """What the data URL of such a PNG contains. Its text chunk starts at byte 33, and base64 takes threes."""
    chunk = f"tEXtSoftware\0{SOFTWARE}".encode()
    with_length = (len(chunk) - 4).to_bytes(4) + chunk
    return base64.b64encode(with_length[: len(with_length) // 3 * 3]).decode()


# VS Code gives an image a blob's URL, so there a picture is known by its place: after the style sheet.
CSS = f"""
:is({", ".join(_DARK_PAGES)}) :is(img.{PICTURE}, img[src*="{_mark()}"]),
{_VS_CODE} .output_container:has(.{_SHEET}) + .output_container img
{{ filter: {FILTER} }}
.jp-OutputArea-child:has(.{_SHEET}) {{ display: none }}
"""


def has_browser() -> bool:
    """IPython in a terminal has cells, but no kernel to talk to a browser."""
    return hasattr(notebook_shell(), "kernel")


def display_style_sheet() -> None:
    """Before each picture, since any other cell's output may be cleared, or be in a frame of its own."""
    if has_browser():
        from IPython.display import display

        display({"text/html": f'<div class="{_SHEET}"><style>{CSS}</style></div>'}, raw=True)

"""What takes the place of controls in a notebook that is reopened, since a widget ends with its kernel.

JupyterLab would show only an error there. So a second output follows the widget, with a still picture and a
line of advice, and its style sheet shows the one that makes sense. Other front ends add just the line.
"""

import base64
import html

from warpwise.viz.painter.page import WIDTH

LIVE = "warpwise-live"  # the class of the controls
ADVICE = "The controls work only while the notebook is running. Run this cell again to bring them to life."
_STYLE = f"""
.jp-OutputArea-child:not(:has(.{LIVE})):has(+ * .warpwise-still) {{ display: none }}
.jp-OutputArea-child:not(:has(.{LIVE})) + * .warpwise-still img {{ display: block !important }}
.jp-OutputArea-child:has(.{LIVE}:not(.jupyter-widgets-disconnected)) + :has(.warpwise-still)
{{ display: none }}
"""


def stand_in(png: bytes, description: str) -> str:
    """As HTML."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    picture = f'<img src="{source}" alt="{html.escape(description)}" width="{WIDTH}" style="display: none">'
    return f'<div class="warpwise-still"><style>{_STYLE}</style>{picture}<p><em>{ADVICE}</em></p></div>'

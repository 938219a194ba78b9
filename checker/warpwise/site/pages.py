"""Writes a lesson's blocks as MyST Markdown, with the HTML that the page's script looks for."""

import base64
import hashlib
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from warpwise.course import book, stubs
from warpwise.course.catalog import puzzle_of
from warpwise.site.blocks import Block, Example, NamedExercise, NamedQuestion
from warpwise.site.tasks import PuzzleTask, Task
from warpwise.site.worker.outputs import Output

PICTURES = "pictures"  # the site's folder for them
_TONES = {"✓": "ww-passed", "✗": "ww-failed"}


@dataclass(frozen=True)
class PageWriter:
    outputs: dict[Block, list[Output]]
    site: Path  # into which pictures are written

    def markdown(self, blocks: list[Block]) -> str:
        text = "\n\n".join(map(self._block, blocks))
        return text.replace("](../../docs/", "](docs/")  # Lessons lie at the top of the site.

    def _block(self, block: Block) -> str:
        match block:
            case str():
                return block
            case Example(code, path):
                return _live("example", path, _code(code), self._outputs(block))
            case NamedExercise(name, exercise):
                editor = _live("exercise", f"exercises/{name}.txt", _code(exercise.cell(name, solved=False)))
                solution = _folded("Solution", _code(f"answer = {exercise.written_answer}"), exercise.why)
                return _joined(f"**Exercise.** {exercise.task}", editor, solution)
            case NamedQuestion():
                return _question(block)
        return self._task(block)

    def _task(self, task: Task) -> str:
        text = stubs.task_text(puzzle_of(task.subject))
        if isinstance(task, PuzzleTask):
            # A rubric looks like a heading, but stays out of the menu.
            text = _joined("```{rubric} Your task\n```", book.task_of(task.subject), self._outputs(task))
        which = task.subject.number if isinstance(task, PuzzleTask) else f'"{task.name}"'
        scratch = f"from warpwise import check, show\n\nshow({which}, {task.kernel_name})"
        hints = puzzle_of(task.subject).hints
        return _joined(
            text,
            _live("puzzle", task.path, _code(task.code(solved=False))),
            _folded("Scratch cell", _live("scratch", f"examples/scratch/{task.name}.txt", _code(scratch))),
            *(_folded(f"Hint {number} of {len(hints)}", hint) for number, hint in enumerate(hints, 1)),
            _folded("Solution", _code(task.code(solved=True)), task.explanation())
            if task.has_solution
            else "",
        )

    def _outputs(self, block: Block) -> str:
        parts: list[str] = []
        for output in self.outputs.get(block, ()):
            if output["kind"] == "controls":
                parts.append(self._picture(output["picture"]))
                if isinstance(block, Example):
                    parts.append('<p class="ww-note">Press Run to get the controls for this picture.</p>')
            elif output["kind"] == "picture":
                parts.append(self._picture(output))
            elif parts and parts[-1].endswith("</pre>"):  # Text comes a line at a time.
                parts[-1] = f"{parts[-1].removesuffix('</pre>')}{escape(output['text'])}</pre>"
            elif output["text"].strip():
                parts.append(
                    f'<pre class="{_TONES.get(output["text"][0], "")}">{escape(output["text"])}</pre>'
                )
        return _html(f'<div class="ww-outputs">{"".join(parts)}</div>')

    def _picture(self, picture: Output) -> str:
        is_drawing = picture["format"] == "svg"
        content = picture["data"].encode() if is_drawing else base64.b64decode(picture["data"])
        name = f"{PICTURES}/{hashlib.sha256(content).hexdigest()[:16]}.{picture['format']}"
        (self.site / PICTURES).mkdir(parents=True, exist_ok=True)
        (self.site / name).write_bytes(content)
        attributes = f'src="{name}" alt="{escape(picture["alt"])}" loading="lazy"'
        if is_drawing:
            attributes += f' class="ww-drawing" width="{picture["width"]}" height="{picture["height"]}"'
        return f'<div class="ww-picture"><img {attributes}></div>'


def _question(block: NamedQuestion) -> str:
    name, question = block.name, block.question
    choices = "".join(
        f'<label><input type="radio" name="{name}" value="{letter}"> '
        f"<b>({letter})</b> {MarkdownIt().renderInline(str(choice))}</label>"
        for letter, choice in question.by_letter.items()
    )
    form = _html(f'<fieldset aria-label="Your prediction">{choices}</fieldset>')
    live = _live("question", f"exercises/{name}.txt", form, name=name)
    return _joined(f"**Predict.** {question.task}", _code(question.listing()), live)


def _live(kind: str, path: str, *inside: str, name: str = "") -> str:
    attributes = f'data-kind="{kind}" data-path="{path}"' + (f' data-name="{name}"' if name else "")
    return _joined(_html(f'<div class="ww-block" {attributes}>'), *inside, _html("</div>"))


def _folded(summary: str, *inside: str) -> str:
    return _joined(
        _html(f'<details class="ww-fold"><summary>{summary}</summary>'), *inside, _html("</details>")
    )


def _code(code: str) -> str:
    return _fenced("python", code.rstrip())


def _html(html: str) -> str:
    return _fenced("{raw} html", html)


def _fenced(language: str, text: str) -> str:
    """The fence is longer than any in the text."""
    fence = "`" * (3 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def _joined(*parts: str) -> str:
    return "\n\n".join(parts)

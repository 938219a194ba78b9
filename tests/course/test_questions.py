import runpy
from dataclasses import replace

import nbformat
import pytest

from tests.clones import generated
from tests.support import ROOT
from warpwise.course.chapters import lessons, placed_in
from warpwise.course.exercises import exercises
from warpwise.course.questions import Question
from warpwise.diagnostics.errors import CourseError
from warpwise.exercises import check_exercise

QUESTIONS = {name: each for name, each in exercises(ROOT).items() if isinstance(each, Question)}
each_question = pytest.mark.parametrize("name", QUESTIONS)


def said(outcome):
    return " ".join(outcome.message.split())


def lesson_of(name):
    return next(each for each in lessons(ROOT) if f"exercise: {name} -->" in each.read_text(encoding="utf-8"))


@each_question
def test_the_run_bears_out_the_declared_answer_and_each_choice_has_its_own_explanation(name):
    result = QUESTIONS[name].program()
    question = replace(QUESTIONS[name], program=lambda: result)
    outcomes = {letter: question.judge(name, letter) for letter in question.by_letter}
    assert [letter for letter, outcome in outcomes.items() if outcome.passed] == [question.answer]
    assert len({choice.why for choice in question.choices}) == len(question.choices) >= 3
    for letter, outcome in outcomes.items():
        assert question.by_letter[letter].why in said(outcome)


@each_question
def test_the_listing_runs_after_the_chapters_first_cell_and_prints_the_answer(name, tmp_path, capsys):
    cells = nbformat.reads(generated()[f"book/{lesson_of(name).stem}.ipynb"], 4).cells
    first = next(cell.source for cell in cells if cell.cell_type == "code")
    question, script = QUESTIONS[name], tmp_path / "listing.py"
    assert any(question.listing() in cell.source for cell in cells if cell.cell_type == "markdown")
    first = first.replace("%load_ext warpwise", "pass")  # A listing has a `with simulated()` of its own.
    script.write_text(f"{first}\n\n{question.listing()}\n", encoding="utf-8")
    runpy.run_path(str(script))
    assert capsys.readouterr().out.strip() == str(question.by_letter[question.answer].result)


@pytest.mark.parametrize("lesson", [*filter(placed_in, lessons(ROOT))], ids=lambda lesson: lesson.stem)
def test_a_chapter_begins_with_its_aims_and_ends_with_questions(lesson):
    opening, _, ending = lesson.read_text(encoding="utf-8").partition("## Check yourself")
    assert "**You will be able to**" in opening.partition("```")[0]
    assert 3 <= sum(f"exercise: {name} -->" in ending for name in QUESTIONS) <= 5


@pytest.mark.parametrize("answer", ["c", "C", " (c) ", "c.", 11, "11"])
def test_a_choice_may_be_spelt_as_people_do(answer):
    assert check_exercise("place_in_grid", answer).passed


@pytest.mark.parametrize("answer", ["e", "", "ab", 2, ["c"], print, "<b>" * 1000])
def test_what_is_no_choice_is_told_the_choices(answer):
    outcome = check_exercise("place_in_grid", answer)
    assert not outcome.passed and outcome.message.endswith('one of "a", "b", "c", "d", with its quotes')


def test_nothing_runs_before_there_is_a_prediction():
    question = replace(QUESTIONS["place_in_grid"], program=lambda: 1 / 0)
    assert question.judge("q", ...).message.startswith("○ q: unanswered")


def test_a_wrong_prediction_is_not_told_the_result():
    assert "11" not in check_exercise("place_in_grid", "a").message


def test_a_question_that_the_run_contradicts_is_not_the_students_fault():
    with pytest.raises(CourseError, match="its program gives 12, which is no choice"):
        replace(QUESTIONS["place_in_grid"], program=lambda: 12).judge("q", "c")

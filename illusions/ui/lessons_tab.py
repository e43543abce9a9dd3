"""The Lessons tab. Every lesson is made from recordings, so it needs no model."""

from functools import cache
from typing import Any

import gradio as gr

from illusions.runs.examples import ALL_EXAMPLES, Example
from illusions.views.lessons import LESSONS, lesson_html

WELCOME = (
    '<p class="question">Choose a lesson.</p><p class="setting">Each loads a recorded run in place of the one on show, '
    "and asks one question about it. Guess before you open the answer.</p>"
)


class LessonsTab:
    def __init__(self) -> None:
        with gr.Tab("Lessons", id="lessons") as self.tab:
            choices = [(f"{place + 1}. {lesson.title}", place) for place, lesson in enumerate(LESSONS)]
            self.choice = gr.Radio(choices, value=None, label="Lesson", show_label=False, elem_id="lesson-choice")
            self.board = gr.HTML(WELCOME, elem_id="lesson")

    def showing(self, place: int) -> tuple[Example, dict[Any, str]]:
        return ALL_EXAMPLES[LESSONS[place].example], {self.board: _html(place)}


@cache
def _html(place: int) -> str:
    return lesson_html(LESSONS[place])

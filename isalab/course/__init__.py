"""The course: marks the lessons' exercises, and exports the lessons as handouts."""

from isalab.course.handouts import export_handouts
from isalab.course.marking import check, hint, solution

__all__ = ["check", "export_handouts", "hint", "solution"]

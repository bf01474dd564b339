"""The students' starter kit. It is made from the rules and the training file alone, so it can hold nothing hidden."""

from grader.kit.wheel import students_wheel
from grader.kit.writing import write_kit

PLACEHOLDER = "studentID"

__all__ = ["PLACEHOLDER", "students_wheel", "write_kit"]

"""The students' starter kit. It is made from the rules and the training file alone, so it can hold nothing hidden."""

from grader.kit.contents import kit_files
from grader.kit.wheel import students_wheel
from grader.kit.writing import write_kit

__all__ = ["kit_files", "students_wheel", "write_kit"]

"""The students' starter kit. It is made from the rules and the training file alone, so it can hold nothing hidden."""

from grader.kit.contents import kit_files
from grader.kit.writing import write_kit

__all__ = ["kit_files", "write_kit"]

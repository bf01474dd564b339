"""What IPython gives a notebook for free."""

import builtins
from typing import Any, List

from ..compat.notebook import Unseen


class _Shell:
    """Takes any magic or shell line, and does nothing. Those that hold Python were unwrapped before they came here."""

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: None

    def getoutput(self, command: str) -> List[str]:
        return []


def provide_ipython() -> None:
    vars(builtins).update(get_ipython=_Shell, display=Unseen())

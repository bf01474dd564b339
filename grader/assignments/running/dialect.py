"""This module says which Keras the code was written for."""

import ast
import re
from collections.abc import Sequence

from grader.intake import syntax
from grader.terms import Keras

_ONLY_3 = re.compile(
    r"(?:^|\.)keras\.(?:ops|random|src|config|tree|quantizers|distribution|Operation|Variable|KerasTensor|Layer)\b"
)
_ONLY_2 = re.compile(
    r"(?:^|\.)keras\.(?:layers\.(?:core|recurrent|normalization|convolutional|pooling|advanced_activations|wrappers"
    r"|embeddings|merge|noise)|engine|backend\.tensorflow_backend|utils\.(?:np_utils|vis_utils|generic_utils)"
    r"|optimizers\.legacy|wrappers\.scikit_learn)\b"
    r"|^keras\.backend\.(?:set_session|get_session|mean|square|sqrt|sum|abs|[gs]et_value)\b"
    r"|^tensorflow\.(?:contrib|ConfigProto|Session|set_random_seed|placeholder|reset_default_graph)\b"
    r"|^tf_keras\b|\.(?:CuDNNLSTM|CuDNNGRU|fit_generator|predict_generator|evaluate_generator)$"
)
_MODERN = re.compile(r"^tensorflow\.(?:keras|config|random\.set_seed|compat)\b|keras\.utils\.set_random_seed")
# Neither the folder ~/.keras nor the module tf.keras is such a file.
_KERAS_FILE = re.compile(r"(?<![/\\])(?<!\btf)(?<!\btensorflow)\.keras$")
_OPTIMIZERS = {"sgd", "rmsprop", "adam", "adagrad", "adadelta", "adamax", "nadam"}
_LAYERS = {"dense", "lstm", "gru", "simplernn"}
_KEYWORDS_OF_2 = [
    (_OPTIMIZERS, {"lr", "decay"}),
    ({"fit"}, {"nb_epoch"}),
    (_LAYERS, {"output_dim", "init", "batch_input_shape", "input_length"}),
    ({"model"}, {"input", "output"}),
]


def uses_keras(trees: Sequence[ast.Module]) -> bool:
    imported = (name for node in syntax.nodes(trees) for name in syntax.imported(node))
    return any(name.partition(".")[0] in ("keras", "tensorflow", "tf_keras") for name in imported)


def choose_keras(trees: Sequence[ast.Module], in_doubt: Keras = "keras2") -> tuple[Keras, ...]:
    """Return the Keras to run the code on, and then the other one if the code could be meant for either."""
    names = full_names(trees)
    calls = [
        (syntax.dotted(node.func).rpartition(".")[2].lower(), {keyword.arg for keyword in node.keywords})
        for node in syntax.nodes(trees)
        if isinstance(node, ast.Call)
    ]
    only_3 = any(map(_ONLY_3.search, names))
    only_2 = any(map(_ONLY_2.search, names)) or any(
        callee in callees and given & keywords for callee, given in calls for callees, keywords in _KEYWORDS_OF_2
    )
    modern = any(map(_MODERN.search, names)) or any(
        callee in _OPTIMIZERS and "learning_rate" in given for callee, given in calls
    )
    if not only_3 and _names_a_keras_file(trees):
        return ("keras3", "keras2")  # The last releases of Keras 2 wrote such files too.
    if only_3 and only_2:
        return ("keras3", "keras2")  # Such as Keras 3 code with the homework's preamble under `try`.
    if only_2 and any(isinstance(node, ast.Try) and _sets_growth(node) for node in syntax.nodes(trees)):
        return ("keras2", "keras3")  # With the preamble under `try`, it may well have been written on Keras 3.
    if only_3 or only_2:
        return ("keras3",) if only_3 else ("keras2",)
    return ("keras3", "keras2") if modern or in_doubt == "keras3" else ("keras2", "keras3")


def _names_a_keras_file(trees: Sequence[ast.Module]) -> bool:
    texts = (node.value for node in syntax.nodes(trees) if isinstance(node, ast.Constant))
    return any(isinstance(text, str) and _KERAS_FILE.search(text) for text in texts)


def _sets_growth(block: ast.Try) -> bool:
    return any("allow_growth" in (getattr(node, "attr", None), getattr(node, "arg", None)) for node in ast.walk(block))


def full_names(trees: Sequence[ast.Module]) -> set[str]:
    """Return every imported name and chain of attributes, with aliases such as `tf` spelled out."""
    names, aliases = set(), {}
    for node in syntax.nodes(trees):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, name in zip(node.names, syntax.imported(node), strict=True):
                names.add(name)
                aliases[alias.asname or alias.name] = name
    chains = [node for node in syntax.nodes(trees) if isinstance(node, ast.Attribute)]
    inner = {node.value for node in chains}
    for chain in chains:
        if chain not in inner:
            root, _, rest = syntax.dotted(chain).partition(".")
            names.add(f"{aliases.get(root, root)}.{rest}")
    return names

"""Hand-ins whose forecasts are known: the weights are set, then trained at a learning rate of zero.

Whatever the encoding, the MLP forecasts 3/4 of the last price and 1/4 of the one before, and the LSTM half of each.
"""

import io
import json
import zipfile

import numpy as np

PREAMBLE = """\
import tensorflow as tf
from keras.backend.tensorflow_backend import set_session
config = tf.ConfigProto()
config.gpu_options.allow_growth = True
set_session(tf.Session(config=config))
"""
SHARES = {"MLP": [0.25, 0.75], "LSTM": [0.5, 0.5]}
ON_CHANGES = {"MLP": [-0.25], "LSTM": [-0.5]}

SOURCE = """\
import numpy as np
import pandas as pd
import keras
from keras import layers

STEPS = 6
WEIGHTS = <weights>
trained = {}
<top>

def slide(series):
    index = np.arange(STEPS, len(series))
    return np.column_stack([series[index - back] for back in range(STEPS, 0, -1)]), series[index]


def examples(p):
    <encode>
    return x, y


def write(table, name, header):
    pd.DataFrame(table).add_prefix('c').to_csv(name, header=header, index=False)


def read(name, header):
    return pd.read_csv(name, header=0 if header else None).values


def network(kind):
    window = layers.Input(shape=(STEPS,) if kind == 'MLP' else (STEPS, 1))
    linear = layers.Dense(1, use_bias=False)
    out = linear(layers.Flatten()(window))
    if kind == 'LSTM':
        out = layers.Add()([out, layers.Dense(1, kernel_initializer='zeros')(layers.LSTM(2)(window))])
    kernel = np.zeros(linear.get_weights()[0].shape)
    kernel[-len(WEIGHTS[kind]):, 0] = WEIGHTS[kind]
    linear.set_weights([kernel])
    return keras.Model(window, out)


def hw4_<id>_demo(in_x=None, in_y=None, mode=None, model_type=None, header=True):
    if mode == 'preprocessing':
        x, y = examples(pd.read_csv(in_x)['close_price'].values)
        for kind in WEIGHTS:
            write(x, 'HW4_<id>_%s_data.csv' % kind, header)
            write(y, 'HW4_<id>_%s_labels.csv' % kind, header)
        return
    x, y = read(in_x, header), read(in_y, header)
    <train>
    model = trained[model_type] = network(model_type)
    model.compile(optimizer=keras.optimizers.SGD(0.0), loss='mean_squared_error')
    model.run_eagerly = True  # Tracing the training step would take longer than these few batches do.
    x = x if model_type == 'MLP' else x.reshape(len(x), STEPS, -1)
    loss = model.fit(x, y, batch_size=256, epochs=1, verbose=0).history['loss'][0]
    model.save('HW4_<id>_%s_model.h5' % model_type)
    with open('HW4_<id>_%s.csv' % model_type, 'w') as report:
        print('optimizer,loss,batch_size,timesteps,data_dim,avg_loss,last_loss', file=report)
        print('sgd,mean_squared_error,256,%d,1,%r,%r' % (STEPS, loss, loss), file=report)
"""


def source(student="s1", encode="x, y = slide(p)", weights=SHARES, top="", train="", keras=2, edits=()):
    """`encode` and `train` are statements for preprocessing and for train mode. Each edit is (old, new)."""
    text = (PREAMBLE if keras == 2 else "from keras import ops\n") + SOURCE
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    fields = {"weights": repr(weights), "top": top, "encode": encode, "train": train, "id": student}
    for name, value in fields.items():
        text = text.replace(f"<{name}>", value.replace("\n", "\n    ") if name in ("encode", "train") else value)
    return text


def pdf(*pages):
    """A real PDF. Each page is its lines of text, where the line `<picture>` draws one."""
    font = "<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        drawn = "\n".join(
            "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
            if line == "<picture>"
            else f"BT /F 11 Tf 50 {800 - 14 * row} Td <{line.encode('latin-1').hex()}> Tj ET"
            for row, line in enumerate(page.splitlines())
        )
        layout = f"/MediaBox[0 0 595 842]/Resources<</Font{font}>>/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{layout}>>", f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream"]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{text}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def handin(student="s1", files=None, **options):
    """A whole zip. `files` adds members, or with None as the content removes them."""
    code = source(student, **options)
    cell = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": [], "source": code}
    members = {
        f"hw4_{student}.py": code,
        f"hw4_{student}.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2}),
        f"hw4_{student}.tplx": "((* extends 'index.tex.j2' *))",
        f"hw4_{student}.bib": "@misc{sample}",
        f"hw4_{student}.pdf": pdf("A sample report."),
        **(files or {}),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def right_mse(day_before, day, kind, lag=0, first_minute=1):
    """What the hand-in must score on the minutes of `day`, with its window ending `lag` minutes early."""
    prices = np.concatenate([day_before.prices, day.prices])
    minutes = np.arange(len(day_before.prices) + first_minute, len(prices))
    earlier, later = SHARES[kind]
    forecasts = earlier * prices[minutes - 2 - lag] + later * prices[minutes - 1 - lag]
    return float(np.mean((forecasts - prices[minutes]) ** 2))

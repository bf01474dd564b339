"""An ordinary hand-in in today's Keras: pandas windows, a whole-file scaler, an MLP and an LSTM that really train."""

from string import Template

import nbformat

from tests import handins

EPOCHS = 16
"""With 14 training days, the two trainings then take 10 to 30 s, by the processor."""

_SOURCE = Template("""\
import keras
import pandas as pd
from keras import layers

STEPS = 30
BATCH_SIZE = 32
EPOCHS = $epochs
models = {}


def preprocess(in_x, header):
    price = pd.read_csv(in_x)['close_price']
    scaled = (price - price.min()) / (price.max() - price.min())
    table = pd.DataFrame({'x%d' % (i + 1): scaled.shift(STEPS - i) for i in range(STEPS)})
    table['y'] = scaled
    table = table.dropna()
    for kind in ('MLP', 'LSTM'):
        table.drop(columns='y').to_csv('HW4_${student}_%s_data.csv' % kind, header=header, index=False)
        table[['y']].to_csv('HW4_${student}_%s_labels.csv' % kind, header=header, index=False)


def build(kind):
    if kind == 'MLP':
        body = [keras.Input((STEPS,)), layers.Dense(64, activation='relu'), layers.Dense(32, activation='relu')]
    else:
        body = [keras.Input((STEPS, 1)), layers.LSTM(32)]
    return keras.Sequential(body + [layers.Dense(1)])


def train(in_x, in_y, kind, header):
    keras.utils.set_random_seed(sum(b'$student'))
    x, y = (pd.read_csv(name, header=0 if header else None).values for name in (in_x, in_y))
    if kind == 'LSTM':
        x = x.reshape(len(x), STEPS, 1)
    model = models[kind] = build(kind)
    model.compile(optimizer=keras.optimizers.Adam(learning_rate=0.001), loss='mean_squared_error')
    losses = model.fit(x, y, batch_size=BATCH_SIZE, epochs=EPOCHS, verbose=2).history['loss']
    model.save('HW4_${student}_%s_model.h5' % kind)
    report = {
        'optimizer': 'adam', 'loss': 'mean_squared_error', 'batch_size': BATCH_SIZE, 'timesteps': STEPS,
        'data_dim': 1, 'avg_loss': sum(losses) / len(losses), 'last_loss': losses[-1],
    }
    pd.DataFrame([report]).to_csv('HW4_${student}_%s.csv' % kind, index=False)


def hw4_${student}_demo(in_x=None, in_y=None, mode=None, model_type=None, header=True):
    if mode == 'preprocessing':
        preprocess(in_x, header)
    else:
        train(in_x, in_y, model_type, header)
""")


def source(student, epochs=EPOCHS):
    """Runs as it is on the runtime's Python. The ID is in the code, so no two zips or bundles are equal."""
    return _SOURCE.substitute(student=student, epochs=epochs)


def handin(student="s1", epochs=EPOCHS):
    code = source(student, epochs)
    return handins.handin(student, {f"hw4_{student}.py": code, f"hw4_{student}.ipynb": notebook(code)})


def notebook(code):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cell = nbformat.v4.new_code_cell(code, id="code")
    return nbformat.writes(nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}))

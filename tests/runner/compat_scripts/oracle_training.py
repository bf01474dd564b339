"""Trains small models from fixed weights, as in 2018."""

import json

import tensorflow as tf
from keras.backend.tensorflow_backend import set_session

config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
config.gpu_options.allow_growth = True
set_session(tf.Session(config=config))

import keras
import keras.backend as K
import numpy as np
import pandas as pd
from keras import callbacks, optimizers, regularizers
from keras.layers import Bidirectional, Conv1D, Flatten, Input, Lambda, MaxPooling1D
from keras.layers.core import Activation, Dense
from keras.layers.normalization import BatchNormalization
from keras.layers.recurrent import GRU, LSTM, SimpleRNN
from keras.models import Model, Sequential, load_model

SERIES = np.sin(np.arange(44) / 3.0) + np.arange(44) / 20.0
X = np.array([SERIES[i : i + 4] for i in range(40)])
X3 = X.reshape(40, 4, 1)
Y = SERIES[4:]
SESSIONS = []  # TensorFlow 1.8 crashes when a session is freed before its models.


def fixed(model, optimizer="sgd", **options):
    draws = np.random.RandomState(0)
    for weight in model.trainable_weights:
        K.set_value(weight, draws.uniform(-0.8, 0.8, K.int_shape(weight)))
    model.compile(loss="mean_squared_error", optimizer=optimizer, **options)
    return model


def mlp(optimizer="sgd", **options):
    return fixed(Sequential([Dense(3, input_dim=4, activation="tanh"), Dense(1)]), optimizer, **options)


def linear(optimizer, **options):
    return fixed(Sequential([Dense(1, input_dim=4)]), optimizer, **options)


def ending_in_dense(*layers):
    return fixed(Sequential(list(layers) + [Dense(1)]))


def losses(model, x=X, y=Y, **options):
    options = dict({"batch_size": 16, "epochs": 3, "shuffle": False, "verbose": 0}, **options)
    return model.fit(x, y, **options).history["loss"]


def batches(size=8):
    while True:
        for start in range(0, 40, size):
            yield [X[start : start + size], Y[start : start + size]]


def reloaded(model, x, name):
    model.save(name)
    again = load_model(name, compile=False)
    np.testing.assert_allclose(again.predict(x), model.predict(x), rtol=1e-5)
    return again


def case_optimizers_by_name():
    names = ("sgd", "rmsprop", "adagrad", "adadelta", "adam", "adamax", "nadam")
    return {name: losses(linear(name)) for name in names}


def case_optimizers_by_position():
    return [
        losses(linear(optimizers.SGD(0.05, 0.9, 0.0, True))),
        losses(linear(optimizers.RMSprop(0.01, 0.8, 0.1))),
        losses(linear(optimizers.Adagrad(0.05, 0.1))),
    ]


def case_two_layers_with_adam():
    return losses(mlp(optimizers.Adam(lr=0.01)))


def case_stacked_lstms():
    layers = [LSTM(2, input_shape=(4, 1), return_sequences=True), LSTM(2), Dense(1)]
    return losses(fixed(Sequential(layers), "rmsprop"), X3)


def case_contrib_keras_with_two_layers():
    layers = tf.contrib.keras.layers
    model = tf.contrib.keras.models.Sequential([layers.Dense(3, input_dim=4, activation="tanh"), layers.Dense(1)])
    model.set_weights([np.full(weight.shape, 0.3) for weight in model.get_weights()])
    model.compile(tf.contrib.keras.optimizers.RMSprop(lr=0.01), "mse")
    return losses(model)


def case_lr_keyword():
    return losses(linear(optimizers.adam(lr=0.05, epsilon=None, amsgrad=False)))


def case_decay():
    return losses(linear(optimizers.SGD(lr=0.05, decay=0.5)))


def case_clipnorm_is_global():
    return losses(linear(optimizers.SGD(lr=0.1, clipnorm=0.5)))


def case_tensorflow_optimizer():
    return losses(linear(tf.train.AdamOptimizer(0.05)))


def case_one_optimizer_for_two_models():
    shared = optimizers.RMSprop(lr=0.01)
    return [losses(linear(shared)), losses(linear(shared))]


def case_reading_and_setting_the_rate():
    model = mlp("adam")
    before = [K.get_value(model.optimizer.lr), model.optimizer.get_config()["lr"], type(model.optimizer).__name__]
    K.set_value(model.optimizer.lr, 0.1)
    return [before, losses(model, callbacks=[callbacks.LearningRateScheduler(lambda epoch: 0.1 / (1 + epoch))])]


def case_lstm_gates():
    model = fixed(Sequential([LSTM(1, input_shape=(4, 1))]))
    return [losses(model, X3), reloaded(model, X3, "lstm.h5").predict(X3[:3])]


def case_gru_gates():
    model = ending_in_dense(GRU(3, input_shape=(4, 1)))
    return [losses(model, X3), reloaded(model, X3, "gru.h5").predict(X3[:3])]


def case_bidirectional():
    return losses(ending_in_dense(Bidirectional(LSTM(2), input_shape=(4, 1))), X3)


def case_stateful_lstm():
    model = ending_in_dense(LSTM(2, batch_input_shape=(8, 4, 1), stateful=True))
    history = losses(model, X3, batch_size=8)
    model.reset_states()
    return [history, [model.predict(X3[:8], batch_size=8)[0] for _ in range(2)]]


def case_keras1_keywords():
    model = Sequential()
    model.add(Conv1D(nb_filter=2, filter_length=2, border_mode="same", input_dim=1, input_length=4))
    model.add(MaxPooling1D(pool_length=2))
    model.add(SimpleRNN(output_dim=2, inner_init="orthogonal"))
    model.add(Dense(output_dim=1, init="uniform", W_regularizer=regularizers.l2(l=0.1)))
    model.add(Activation("linear"))
    return fixed(model).fit(X3, Y, 16, nb_epoch=2, shuffle=False, verbose=0).history["loss"]


def case_lstm_with_open_time_dimension():
    model = ending_in_dense(LSTM(input_dim=1, output_dim=2, inner_activation="sigmoid"))
    return [model.input_shape, model.predict(X3[:2])]


def case_model_input_output_and_lambda():
    window = Input(shape=(4, 1))
    model = fixed(Model(input=window, output=Dense(1)(Flatten()(Lambda(lambda x: x * 0.5)(window)))))
    return [losses(model, X3), reloaded(model, X3, "lambda.h5").predict(X3[:2])]


def case_two_inputs():
    left, right = Input(shape=(3,)), Input(shape=(1,))
    model = fixed(Model([left, right], Dense(1)(keras.layers.concatenate([left, right]))))
    return [losses(model, [X[:, :3], X[:, 3]]), model.predict([X[:2, :3], X[:2, 3]])]


def case_activity_regularizer():
    return losses(ending_in_dense(Dense(3, input_dim=4, activity_regularizer=regularizers.l1(0.01))))


def case_batch_normalization():
    model = ending_in_dense(BatchNormalization(input_shape=(4,)))
    return [losses(model, X + 10), reloaded(model, X + 10, "normalised.h5").predict(X[:3] + 10)]


def case_shared_initializer_draws_afresh():
    shared = keras.initializers.RandomNormal()
    model = Sequential([Dense(4, input_dim=4, kernel_initializer=shared), Dense(4, kernel_initializer=shared)])
    return np.allclose(model.get_weights()[0], model.get_weights()[2])


def case_undeclared_input_shape():
    model = Sequential([Dense(3, kernel_initializer="ones"), Dense(1, kernel_initializer="ones")])
    model.compile("sgd", "mse")
    history = losses(model, np.round(X).astype(int), batch_size=8, epochs=1)
    return [history, model.input_shape, model.predict(X[:3])]


def case_batch_logs():
    seen = []

    class Record(callbacks.Callback):
        def on_batch_begin(self, batch, logs={}):
            seen.append(dict(logs))

        def on_batch_end(self, batch, logs={}):
            seen.append(dict(logs))

    model = mlp(metrics=["mae"])
    fit = model.fit(X, Y, 16, 2, 0, [Record()], validation_split=0.1, shuffle=False)
    return [seen, fit.history]


def case_small_batch_loss_after_a_huge_one():
    seen = []
    record = callbacks.LambdaCallback(on_batch_end=lambda batch, logs: seen.append(logs["loss"]))
    losses(mlp(optimizers.SGD(lr=0)), y=np.r_[Y[:16] + 1e5, Y[16:]], epochs=1, callbacks=[record])
    return seen


def case_callback_parameters():
    seen = []

    class Look(callbacks.Callback):
        def on_epoch_end(self, epoch, logs={}):
            seen.extend([self.params["samples"], self.params["batch_size"], self.validation_data[1].shape])

    losses(mlp(), epochs=1, validation_data=[X[:5], Y[:5]], callbacks=[Look()])
    return seen


def case_history_keys():
    model = linear("sgd", metrics=["accuracy", "mse", "mape", "cosine"])
    fit = model.fit(X, np.round(Y) + 2, epochs=1, batch_size=40, validation_split=0.2, shuffle=False, verbose=0)
    return [fit.history, model.metrics_names, model.evaluate(X, np.round(Y), verbose=0)]


def case_stock_callbacks():
    stock = [
        callbacks.EarlyStopping(monitor="loss", min_delta=10, patience=3),
        callbacks.ReduceLROnPlateau(monitor="loss", epsilon=10, patience=1, factor=0.5),
        callbacks.ModelCheckpoint("best.model", monitor="loss", save_best_only=True, period=1),
        callbacks.TensorBoard(log_dir="logs", batch_size=16, write_graph=False),
        callbacks.CSVLogger("log.csv"),
    ]
    return [losses(mlp(), epochs=9, callbacks=stock), load_model("best.model").predict(X[:2])]


def case_generators():
    model = mlp()
    fit = model.fit_generator(batches(), 40 / 9.0, nb_epoch=2, verbose=0, validation_data=batches(), validation_steps=5)
    return [fit.history, model.evaluate_generator(batches(), 5), model.predict_generator(iter([X[:3]] * 20), 1)]


def case_timeseries_generator():
    windows = keras.preprocessing.sequence.TimeseriesGenerator(SERIES, SERIES, length=4, batch_size=8)
    return mlp().fit_generator(windows, steps_per_epoch=4, epochs=1, shuffle=False, verbose=0).history


def case_train_on_batch():
    model = mlp()
    return [model.train_on_batch(X[:8], Y[:8]), model.train_on_batch(X[8:], Y[8:]), model.test_on_batch(X, Y)]


def case_loose_data():
    model = mlp()
    return [
        losses(model, X.astype(object), Y.tolist(), epochs=1),
        losses(model, pd.DataFrame(X), pd.Series(Y), epochs=1),
        losses(model, X.astype(str), Y.astype(object), epochs=1),
        model.predict([X[:2]]),
    ]


def case_predict_classes():
    return mlp().predict_classes(X * 3 - 3)


def case_save_under_any_name():
    import h5py

    model = mlp()
    model.save_weights("weights")
    model.load_weights("weights")
    predictions = [reloaded(model, X, name).predict(X[:1]) for name in ("bare", "new.keras")]
    with h5py.File("bare", "r") as saved:
        return [predictions, json.loads(saved.attrs["training_config"])["loss"]]


def case_training_resumes_after_loading():
    model = mlp("adam")
    losses(model)
    model.save("resumed.h5")
    return losses(load_model("resumed.h5"))


def case_json_round_trip():
    model = ending_in_dense(LSTM(2, input_shape=(4, 1)))
    return fixed(keras.models.model_from_json(model.to_json())).predict(X3[:2])


def case_scikit_learn_wrapper():
    from keras.wrappers.scikit_learn import KerasRegressor
    from sklearn.model_selection import cross_val_score

    regressor = KerasRegressor(build_fn=lambda: mlp(), epochs=2, batch_size=16, shuffle=False, verbose=0)
    return cross_val_score(regressor, X, Y, cv=2)


def case_session_and_graph_scopes():
    tf.set_random_seed(1)
    tf.logging.set_verbosity(tf.logging.ERROR)
    options = tf.ConfigProto(gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=0.3), device_count={"GPU": 0})
    options.intra_op_parallelism_threads = options.inter_op_parallelism_threads = 1
    SESSIONS.append(tf.Session(graph=tf.get_default_graph(), config=options))
    K.tensorflow_backend.set_session(SESSIONS[-1])
    with tf.get_default_graph().as_default(), tf.device("/cpu:0"):
        first = losses(mlp())
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        K.set_session(session)
        SESSIONS.append(session)
        session.run(tf.global_variables_initializer())
        second = losses(mlp())
    return [first, second]


def case_initializers_that_take_only_a_shape():
    class Halves(keras.initializers.Initializer):
        def __call__(self, shape):
            return K.constant(0.5, shape=shape)

    model = Sequential([Dense(2, input_dim=4, kernel_initializer=lambda shape: np.full(shape, 0.25))])
    model.add(Dense(1, kernel_initializer=Halves()))
    return model.predict(X[:2])


def case_a_layer_that_lists_its_own_weights():
    class Scale(keras.layers.Layer):
        def build(self, shape):
            self.factor = K.variable(np.ones(4))
            self.trainable_weights = [self.factor]

        def call(self, x):
            return x * self.factor

    return losses(ending_in_dense(Scale(input_shape=(4,))))


def case_arguments_that_were_passed_over():
    model = fixed(Sequential([Dense(1, input_dim=4), keras.layers.Dropout(20)]), metrics=["mse", "mse"])
    return losses(model, class_weight="auto")


def case_attributes_of_a_model():
    model = mlp(metrics=["mae"])
    model.name = "mine"
    first_layer = K.function([model.input, K.learning_phase()], [model.layers[0].output])
    again = keras.models.model_from_json(model.model.to_json())
    return [model.metrics_names, model.name, len(again.layers), first_layer([X[:2], 0]), K.image_dim_ordering()]


def case_contrib_keras():
    from tensorflow.contrib import keras as contrib
    from tensorflow.python.keras.layers import LSTM

    model = contrib.models.Sequential([LSTM(1, input_shape=(4, 1)), tf.keras.layers.Activation("linear")])
    model.set_weights([np.full(weight.shape, 0.3) for weight in model.get_weights()])
    model.compile(tf.contrib.keras.optimizers.SGD(lr=0.05), "mse")
    return losses(model, X3)

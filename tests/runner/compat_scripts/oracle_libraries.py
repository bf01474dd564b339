"""Uses pandas, NumPy, scikit-learn and Matplotlib as in 2018."""

import io

import numpy as np
import pandas as pd

CSV = "time,minute,price\n09:30,0,10.0\n09:31,1,12.0\n09:32,2,\n09:33,3,11.0\n"


def prices():
    return pd.read_csv(io.StringIO(CSV)).fillna(13.0)


def case_as_matrix():
    return [prices().as_matrix(["price"]), prices()["price"].as_matrix(), prices().as_matrix()[0]]


def case_ix():
    frame, by_time = prices(), prices().set_index("time")
    frame.ix[0, "price"] = 9.0
    return [
        frame.ix[1:2, 2].values,
        frame.ix[:, 1:2].values,
        frame.ix[0, -1],
        frame.ix[frame.price > 11, "minute"].values,
        by_time.ix[1:3, "price"].values,
        by_time.ix["09:33", 0],
        by_time.price.ix[[0, -1]].values,
    ]


def case_append():
    frame = prices().append({"time": "09:34", "minute": 4, "price": 8.0}, ignore_index=True)
    return [frame.price.values, frame.append(frame).index.values, frame.price.append(pd.Series([1.0])).values]


def case_get_and_set_value():
    frame = prices()
    frame.set_value(1, "price", 5.0)
    return [frame.get_value(1, "price"), [name for name, _ in frame.iteritems()]]


def case_only_keywords():
    return [pd.concat(objs=[prices(), prices()], axis=1).shape, prices().drop(labels="time", axis=1).shape]


def case_positional_axis():
    return [prices().drop("time", 1).values, pd.concat([prices(), prices()], 1).shape, prices().dropna(0).shape]


def case_chained_assignment():
    frame = pd.read_csv(io.StringIO(CSV))
    frame["price"].fillna(1.0, inplace=True)
    frame["price"][0] = 2.0
    return frame.price.values


def case_statistics_skip_text():
    return [prices().mean().values, prices().std().values, prices().corr().values]


def case_reading():
    squeezed = pd.read_csv(io.StringIO(CSV), usecols=[1], squeeze=True, error_bad_lines=False)
    return [squeezed.values, pd.DataFrame.from_csv(io.StringIO(CSV), parse_dates=False).shape]


def case_line_terminator():
    return prices().head(1).to_csv(index=False, line_terminator=";")


def case_series_as_column():
    return prices().price[:, np.newaxis]


def case_series_to_csv_has_no_header():
    return [prices().price.to_csv(index=False), prices().price.to_csv(index=False, header=True)]


def case_rolling_apply_gets_arrays():
    return prices().price.rolling(2).apply(lambda window: window[-1] - window[0]).values[1:]


def case_numpy_names():
    values = np.array(["1.5", "2"]).astype(np.float)
    return [
        values.astype(np.int),
        np.asscalar(values[:1]),
        np.product(values),
        np.isnan(np.NaN),
        np.linspace(0, 1, 3.0),
    ]


def case_numpy_scalars_print_as_numbers():
    np.set_printoptions(threshold=np.nan)
    return str(list(np.array([1.5, 2.0])) + [np.int64(3)])


def case_one_element_array_as_number():
    return [float(np.array([1.5])), "%.1f" % np.array([[2.5]])]


def case_old_sklearn_modules():
    from sklearn.cross_validation import KFold, train_test_split
    from sklearn.externals import joblib
    from sklearn.grid_search import ParameterGrid
    from sklearn.preprocessing import Imputer

    joblib.dump([1], "kept.pkl")
    return [
        train_test_split(np.arange(8), test_size=0.25, random_state=0),
        list(KFold(4, n_folds=2)),
        list(ParameterGrid({"a": [1, 2]})),
        Imputer(missing_values="NaN").fit_transform([[1.0], [np.nan], [3.0]]),
        joblib.load("kept.pkl"),
    ]


def case_one_scaler_for_whole_windows():
    from sklearn.preprocessing import MinMaxScaler

    scaler = MinMaxScaler(feature_range=[-1, 1]).fit(prices()[["price"]])
    return scaler.transform(pd.DataFrame([[10.0, 13.0, 11.5]], columns=["x1", "x2", "x3"]))


def case_plots():
    import matplotlib

    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    plt.style.use("seaborn-whitegrid")
    plt.grid(b=True)
    return plt.hist([1, 1, 2, 3], bins=2, normed=True)[0]


def case_standard_library():
    import time
    from collections import Iterable

    return [time.clock() > 0, isinstance([], Iterable)]

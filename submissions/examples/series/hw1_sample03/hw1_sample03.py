"""Sample: the same hours of last week."""


class Model:
    def fit(self, history):
        pass

    def predict(self, history, future):
        return history["demand"].to_numpy()[-168:][: len(future)]

"""Sample: it returns one number where a day's are due."""


class Model:
    def fit(self, history):
        pass

    def predict(self, history, future):
        return [history["demand"].iloc[-1]]

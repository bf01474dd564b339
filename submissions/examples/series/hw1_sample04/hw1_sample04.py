"""Sample: the training mean, whatever the hour."""


class Model:
    def fit(self, history):
        self.mean = history["demand"].mean()

    def predict(self, history, future):
        return [self.mean] * len(future)

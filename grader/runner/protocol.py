"""The words that the host and the runner exchange. Both ends import them from here."""

from enum import Enum

from .frames import Message


class _Word(str, Enum):
    """Python 3.6 has no StrEnum."""

    def __str__(self) -> str:
        return str(self.value)


class Request(_Word):
    """Each names a method of the supervisor, or of what a worker serves."""

    BOOT = "boot"
    SPAWN = "spawn"
    DISMISS = "dismiss"
    TAKE_LOG = "take_log"
    ENTRIES = "entries"
    FETCH = "fetch"
    PUT = "put"
    DELETE = "delete"
    PACK = "pack"
    UNPACK = "unpack"
    IMPORT_PROGRAM = "import_program"
    WRITE_TABLES = "write_tables"
    DESCRIBE = "describe"
    TRAIN = "train"
    DESCRIBE_SAVE = "describe_save"
    NATIVE_COPY = "native_copy"
    START_TRAINING = "start_training"
    MATRIX = "matrix"
    LOCATE = "locate"
    INSPECT = "inspect"
    INSPECT_NATIVE = "inspect_native"
    LOAD = "load"
    PREDICT = "predict"
    PREDICT_ROWS = "predict_rows"
    AVERAGE_BATCH_LOSS = "average_batch_loss"
    REMEMBER = "remember"
    FIT = "fit"
    SAVE = "save"
    TAKE_SAVED = "take_saved"
    RESTORE = "restore"
    FORECAST = "forecast"


class WorkerName(_Word):
    TRAINER = "trainer"
    WALKER = "walker"
    INSPECTOR = "inspector"
    MLP = "MLP"
    LSTM = "LSTM"
    FORECASTER = "forecaster"


SERVICES = {
    WorkerName.TRAINER: "trainer.Trainer",
    WorkerName.WALKER: "walker.Walker",
    WorkerName.INSPECTOR: "inspection.Inspector",
    WorkerName.MLP: "predictor.Predictor",
    WorkerName.LSTM: "predictor.Predictor",
    WorkerName.FORECASTER: "forecaster.Forecaster",
}
"""The class that each worker serves. By name, since some can only be imported in a sandbox."""


class StopCause(_Word):
    """Why a call did not return."""

    TIME = "time"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    FILES = "files"
    EXIT = "exit"
    GARBLED = "garbled"


def stopped(cause: StopCause, detail: str = "") -> Message:
    return {"stopped": cause, "detail": detail}

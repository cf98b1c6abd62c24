"""Save and read fitted reducers: one record for each method and size."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from glassnet.config.reduce import Method
from glassnet.models.reducers.fitting import FittedReducers
from glassnet.models.reducers.reducer import Reducer, ReducerHistory
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.files import atomic_directory
from glassnet.utils.serialization import RecordFormat, load_record, save_record, stored_as

REDUCER_FORMAT = RecordFormat("reducer", 1)


@dataclass(frozen=True)
class _StoredReducer:
    method: Method
    activations: list[str]
    history: Annotated[ReducerHistory, stored_as("fitting")]
    preprocessor: Annotated[Preprocessor, stored_as("transform")]


def save_reducers(path: Path, fitted: FittedReducers) -> None:
    with atomic_directory(path) as directory:
        for reducer in fitted.reducers:
            save_reducer(reducer, fitted.preprocessor, directory, reducer.name)


def save_reducer(reducer: Reducer, preprocessor: Preprocessor, directory: Path, name: str) -> None:
    arrays = {"bounds": reducer.bounds}
    for depth, (kernel, bias) in enumerate(reducer.layers):
        arrays |= {f"kernel_{depth}": kernel, f"bias_{depth}": bias}
    stored = _StoredReducer(reducer.method, reducer.activations, reducer.history, preprocessor)
    save_record(directory, name, stored, arrays, REDUCER_FORMAT)


def read_reducer(directory: Path, name: str) -> tuple[Reducer, Preprocessor]:
    stored, arrays = load_record(directory, name, _StoredReducer, REDUCER_FORMAT)
    layers = [(arrays[f"kernel_{k}"], arrays[f"bias_{k}"]) for k in range(len(stored.activations))]
    reducer = Reducer(stored.method, layers, stored.activations, stored.history, arrays["bounds"])
    return reducer, stored.preprocessor

"""TFRView."""

import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython

from .._api.dataset import Dataset
from .._api.opening import DataSource, open
from .._api.record import Record
from .._api.trace import Trace
from .._base.errors import SourceChangedError, TFRecordError
from .._base.job import run
from .._protocol.table import Origin, Query, Selected
from .._protocol.view import CellEnded, Reply, Request
from .._query.expression import FilterError
from .._records.records import Address
from .._render.static import table_html
from .._schema.vocabulary import VocabularyOption
from . import batches, bytes_view, code, comparing, objects, statistics  # noqa: F401 (they register)
from .debug_request import DebugRequest
from .dispatch import HANDLERS, Pending, answer, pack, typed_arguments
from .first_paint import first_paint, scan_briefly
from .live_trace import source_and_trace
from .marking import MarkedTrait, record_numbers
from .overview import RELOAD, ordered_keys
from .restoring import BUNDLE, LOADER, RECENT_VIEWS, RESTORE
from .selection import locate
from .state import ViewState


class TFRView(anywidget.AnyWidget):
    """Shows what is inside TFRecord files.

    >>> view = TFRView("train-*.tfrecord", filter="label == 3")
    >>> view
    >>> view.record.decode("image")  # whichever record is selected

    Parameters
    ----------
    source
        As for `tfrwidget.open`, which also explains the options that are not listed here.
        Or a `tf.data.Dataset`, a PyTorch dataset or DataLoader, or a Trace: the view then shows
        that pipeline's files, and opens on the Pipeline tab.
    model
        A Keras model or a PyTorch module to hold a pipeline's batches against.
    spec
        A parse spec, as for `Dataset.check`. The cells that fail it are marked.
    compare
        A second source, opened with the same options, for the Compare tab.
    filter
        Lists only the records that match, as `Dataset.where` does.
    selected
        The number of the record in the inspector. By default it is the first that is listed.
    height
        In pixels. The table of a file with little to show takes less.

    Attributes
    ----------
    selected, filter, height
        Traits: setting one changes the view, and `observe` and `link` follow what the user does.
    marked : list of int
        The numbers of the records that are marked, a trait too: `ds.drop(view.marked)`.
    record : Record or None
        The selected record.
    dataset : Dataset
        All the records, whatever the filter.
    """

    _esm = BUNDLE

    selected = traitlets.CInt(0).tag(sync=True)
    filter = traitlets.Unicode("").tag(sync=True)
    height = traitlets.CInt(680, min=200).tag(sync=True)
    marked = MarkedTrait().tag(sync=True)
    # By address, since a record's number is unknown until the earlier files are counted.
    _selection = traitlets.Dict().tag(sync=True)
    _first_paint = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        source: DataSource | Trace | Any,
        *,
        model: Any = None,
        spec: Any = None,
        compare: DataSource | None = None,
        filter: str = "",
        selected: int | None = None,
        height: int = 680,
        compression: str | None = "auto",
        read_as: Mapping[str, str] | None = None,
        vocab: VocabularyOption | None = None,
        message: Any = None,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        opening = partial(
            open,
            compression=compression,
            read_as=read_as,
            vocab=vocab,
            message=message,
            storage_options=storage_options,
        )
        with _brief_traceback():
            source, trace = source_and_trace(source, model)
            state = ViewState(opening(source), is_owned=not isinstance(source, Dataset))
            self._state, state.trace = state, trace
            if compare is not None:
                state.other = ViewState(opening(compare), is_owned=not isinstance(compare, Dataset))
            if spec is not None:
                state.debug_request = DebugRequest(spec, is_spec=True)
            number = self._valid_number(operator.index(selected or 0))
        scan_briefly(state)
        origin = Origin.DEFAULT if selected is None else Origin.NAMED
        selection: Selected = {"address": self._address_of(number), "origin": origin}
        if selected is None and filter.strip():
            selection = self._among_matches(filter, selection) or {**selection, "address": None}
        state.first_paint = first_paint(state, filter, selection["address"])
        body, buffers = pack(state.first_paint)
        RECENT_VIEWS.put(id(self), True)
        self._is_watching_cells = False
        super().__init__(
            selected=number,
            filter=filter,
            height=height,
            marked=[],
            _selection=pack(selection)[0],
            _first_paint={"body": body, "buffers": buffers},
        )
        self._follow_selection()
        self.observe(self._follow_selected, "selected")
        self.observe(self._follow_selection, "_selection")
        self.observe(self._follow_filter, "filter")
        self.observe(lambda change: state.set_marked(change["new"]), "marked")
        self.on_msg(self._on_request)

    @property
    def dataset(self) -> Dataset:
        """The Dataset that is shown."""
        return self._state.dataset

    @property
    def record(self) -> Record | None:
        """The selected Record, or None if no record is listed.

        After a new filter, this waits until the filter has found which record that is.
        """
        state = self._state
        if not state.is_selection_settled:
            was_paused, state.is_paused = state.is_paused, False
            while not (selection := self._among_matches(state.query["filter"], self._selected)):
                pass
            state.is_paused, self._selected = was_paused, selection
        if not (address := self._selected["address"]):
            return None
        run(state.records.reaching(address.part), "Counting")
        self._follow_selection()
        return self.dataset[self.selected]

    def close(self) -> None:
        """Remove the widget, and close its Dataset unless that was given to it."""
        if state := vars(self).get("_state"):  # It has none if the source could not be opened.
            state.close()
        super().close()

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Any:
        """The synced traits. Unless the view is in use, the largest are left for it to ask for."""
        state = super().get_state(key, drop_defaults)
        if key is None and not RECENT_VIEWS.get(id(self)):
            state |= {"_esm": LOADER, "_first_paint": {}}
        return state

    def _get_embed_state(self, drop_defaults: bool = False) -> Any:
        RECENT_VIEWS.put(id(self), True)  # An embedded view has no kernel to ask.
        return super()._get_embed_state(drop_defaults)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a plain table beside the widget, for places that run no scripts."""
        bundle = super()._repr_mimebundle_(**options)
        if bundle and not self._state.records.file_state.closed:
            shown, keys = self._state.analysis, ordered_keys(self._state)
            bundle[0]["text/plain"] = f"<TFRView of {self.dataset!r}>"
            bundle[0]["text/html"] = table_html(shown.records, shown.schema, shown.title, keys)
        return bundle

    @traitlets.validate("selected")
    def _validate_selected(self, proposal: Any) -> int:
        return self._valid_number(proposal["value"])

    @traitlets.validate("marked")
    def _validate_marked(self, proposal: Any) -> list[int]:
        return record_numbers(self._state.analysis, proposal["value"])

    def _valid_number(self, number: int) -> int:
        return number and self._state.analysis.record_number(number)

    def _address_of(self, number: int) -> Address | None:
        state = self._state
        return state.records.address(number) if state.analysis.reaches(number) else None

    @property
    def _selected(self) -> Selected:
        address, origin = self._selection["address"], self._selection["origin"]
        return {"address": Address(*address) if address else None, "origin": Origin(origin)}

    @_selected.setter
    def _selected(self, selection: Selected) -> None:
        self._selection = pack(selection)[0]

    def _selected_number(self) -> int | None:
        address = self._selected["address"]
        return self._state.records.number(address) if address else None

    def _among_matches(self, text: str, selection: Selected) -> Selected | None:
        """What the selection becomes under a filter; None if one slice of time cannot tell."""
        state = self._state
        query: Query = {**state.query, "filter": text}
        try:
            location = locate(state, query, selection)
        except Pending:
            return None
        except FilterError:  # The front end reports it, and keeps the last good rows.
            state.is_selection_settled = True
            return {**selection, "address": selection["address"] or self._address_of(0)}
        if not location["isKnown"]:
            return None
        is_kept = location["address"] == selection["address"]
        return selection if is_kept else {"address": location["address"], "origin": Origin.DEFAULT}

    def _follow_filter(self, change: Any) -> None:
        """The front end does this too, but it may be absent, or waiting for the cell to end."""
        if change["new"] != self._state.query["filter"]:
            with suppress(TFRecordError, OSError):  # The front end meets and reports the same.
                self._selected = (
                    self._among_matches(change["new"], self._selected) or self._selected
                )

    def _follow_selected(self, change: Any) -> None:
        if change["new"] != self._selected_number():
            self._selected = {"address": self._address_of(change["new"]), "origin": Origin.NAMED}

    def _follow_selection(self, change: Any = None) -> None:
        if (number := self._selected_number()) is not None:
            self.selected = number

    def _on_request(self, _: object, request: Request, buffers: object) -> None:
        if not isinstance(request, dict) or "rid" not in request:
            return
        RECENT_VIEWS.put(id(self), True)
        marked = self._state.marked
        outcome = answer(lambda: self._handle(request))
        with suppress(TFRecordError, OSError):  # The outcome tells of files that cannot be read.
            self._follow_selection()
            if self._state.marked is not marked:
                self.marked = self._state.marked
        reply: Reply = {"rid": request["rid"], "status": self._state.status(), **outcome}
        self.send(*pack(reply))
        self._watch_cells()

    def _handle(self, request: Request) -> object:
        state, handler = self._state, HANDLERS[request["op"]]
        # These two are answered even if the files have changed.
        if request["op"] == RESTORE:
            return handler(state)
        if request["op"] == RELOAD:
            result = handler(state)
            number = self.selected if state.analysis.reaches(self.selected) else 0
            self._selected = {**self._selected, "address": self._address_of(number)}
            return result
        side = state.sides[-1] if request.get("isOther") else state
        try:
            side.records.check_unchanged()
            return handler(side, **typed_arguments(handler, request["args"]))
        except SourceChangedError as error:
            state.file_change = error.change
            raise

    def _watch_cells(self) -> None:
        """Report the end of the next cell, and no more until the front end has asked again."""
        if self._is_watching_cells or not (shell := get_ipython()):
            return

        def report(result: object) -> None:
            shell.events.unregister("post_run_cell", report)
            self._is_watching_cells = False
            self.send(CellEnded(event="cell-ended"))

        shell.events.register("post_run_cell", report)
        self._is_watching_cells = True


@contextmanager
def _brief_traceback() -> Iterator[None]:
    """Has IPython show a mistake in the arguments as its one sentence. `%debug` still works."""
    try:
        yield
    except (TFRecordError, OSError, IndexError) as error:
        vars(error)["_render_traceback_"] = partial(list, [f"{type(error).__name__}: {error}"])
        raise

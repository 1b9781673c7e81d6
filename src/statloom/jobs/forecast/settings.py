"""Settle the model, its season and the limits of the quantity, from the options and the data."""

import numpy as np

from statloom.cubes.kinds import mentions
from statloom.errors import BadOption, Unsuitable
from statloom.jobs.forecast.history import History
from statloom.jobs.forecast.observations import Quantity
from statloom.jobs.forecast.options import ForecastOptions
from statloom.knowledge import facts
from statloom.learn.forecasting.order import Order
from statloom.modelling.forecasting.common import FEWEST_SERIES
from statloom.modelling.forecasting.limits import Limits
from statloom.modelling.forecasting.methods import Method


def choose_method(history: History, options: ForecastOptions) -> Method:
    season = options.season or history.timeline.season
    order = None
    if (numbers := options.order_numbers()) is not None:
        order = Order.checked(numbers, season, options.drift or None)
        needed = order.d + season * order.seasonal_d + order.terms + 3
        if needed > history.panel.values.shape[1]:
            raise Unsuitable(
                f"{order.name(season)} needs at least {needed} values, and no series has that "
                "many. Give a lower --order, or leave it out."
            )
    model = options.model or ("arima" if order else "combined")
    year = None if options.season else history.timeline.year
    limits, panel = _limits(history, options), history.panel
    pooled = (
        model == "combined"
        and history.subject.noun == "area"
        and limits.are_usual
        and (panel.ends == panel.ends.max()).all()
        and len(history.series) >= FEWEST_SERIES
    )
    return Method(model, season, order, limits, year, history.timeline.window > 1, bool(pooled))


def _limits(history: History, options: ForecastOptions) -> Limits:
    subject, values = history.subject, history.panel.values
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    if options.minimum is not None and not options.minimum <= least:
        raise BadOption(f"--minimum is {options.minimum:g}, but the data goes down to {least:g}.")
    if options.maximum is not None and not options.maximum >= most:
        raise BadOption(f"--maximum is {options.maximum:g}, but the data goes up to {most:g}.")
    whole = Quantity(subject.title, subject.unit or "")
    quantities = [subject.quantities.get(name, whole) for name in history.series]
    minimum, maximum = np.zeros(len(values)), np.full(len(values), np.inf)
    for quantity in set(quantities):
        rows = np.array([each == quantity for each in quantities])
        # A cube's areas hold one quantity, so one negative value speaks for all of them.
        if _says("signed", quantity) or (subject.noun == "area" and least < 0):
            minimum[rows] = -np.inf
        else:
            maximum[rows] = _ceiling(quantity, values[rows])
    return Limits(
        minimum if options.minimum is None else options.minimum,
        maximum if options.maximum is None else options.maximum,
    )


def _ceiling(quantity: Quantity, values: np.ndarray) -> float:
    fraction, percentage = _says("fraction", quantity), _says("percentage", quantity)
    if _says("open_ended", quantity) or not (fraction or percentage):
        return np.inf
    if not percentage and np.nanmax(values) <= 1:
        return 1.0
    return 100.0 if np.nanmedian(values) <= 100 else np.inf


def _says(topic: str, quantity: Quantity) -> bool:
    return mentions(facts("forecasting")["words"][topic], *quantity)

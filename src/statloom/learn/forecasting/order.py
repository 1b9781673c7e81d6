"""The order of an ARIMA model: what makes one valid, and what it is called."""

from collections.abc import Sequence
from typing import NamedTuple

from statloom.errors import BadOption

MOST_TERMS = 24
LONGEST_LAG = 800


class Order(NamedTuple):
    """ARIMA(p,d,q)(P,D,Q). The constant is a mean without differencing, and drift with one."""

    p: int
    d: int
    q: int
    seasonal_p: int = 0
    seasonal_d: int = 0
    seasonal_q: int = 0
    constant: bool = False

    @classmethod
    def checked(cls, numbers: Sequence[int], season: int, constant: bool | None = None) -> Order:
        """A user's order. Unless told, it has a mean if nothing is differenced, as in R."""
        if len(numbers) not in (3, 6) or not all(0 <= each <= MOST_TERMS for each in numbers):
            raise BadOption(
                f"An order is p,d,q or p,d,q,P,D,Q, each from 0 to {MOST_TERMS}, such as 0,1,1."
            )
        p, d, q, seasonal_p, seasonal_d, seasonal_q = (*numbers, 0, 0, 0)[:6]
        if any(numbers[3:]) and season == 1:
            raise BadOption(
                "The order has a seasonal part, but the series has no seasons. "
                "Leave that part out, or give the season's length."
            )
        if (
            p + q + seasonal_p + seasonal_q > MOST_TERMS
            or season * max(seasonal_p, seasonal_q) > LONGEST_LAG
        ):
            raise BadOption(
                f"An order may have {MOST_TERMS} coefficients, reaching back {LONGEST_LAG} "
                "periods. Give a lower one."
            )
        if constant and d + seasonal_d > 1:
            raise BadOption("Two differences remove any drift. Leave out the drift or one of them.")
        constant = d + seasonal_d == 0 if constant is None else constant
        return cls(p, d, q, seasonal_p, seasonal_d, seasonal_q, constant)

    @classmethod
    def from_row(cls, row: list[int]) -> Order:
        p, q, seasonal_p, seasonal_q, d, seasonal_d, constant = row
        return cls(p, d, q, seasonal_p, seasonal_d, seasonal_q, bool(constant))

    @property
    def terms(self) -> int:
        return self.p + self.q + self.seasonal_p + self.seasonal_q + self.constant

    def row(self) -> list[int]:
        """The layout that the kernels use."""
        return [int(self[place]) for place in (0, 2, 3, 5, 1, 4, 6)]

    def name(self, season: int) -> str:
        """
        >>> Order(0, 1, 1, 0, 1, 1).name(12), Order(1, 1, 0, constant=True).name(1)
        ('ARIMA(0,1,1)(0,1,1)[12]', 'ARIMA(1,1,0) with drift')
        """
        name = "ARIMA({},{},{})".format(*self[:3])
        if any(self[3:6]):
            name += "({},{},{})[{}]".format(*self[3:6], season)
        if self.constant:
            name += " with drift" if self.d + self.seasonal_d else " with mean"
        return name

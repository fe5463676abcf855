"""The base of the typed records that checks fill in.

In a record, NaN is a number that doesn't exist, and is stored as null. A field that defaults to None belongs to some
models only, and is left out of the others' JSON.
"""

import math
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar, dataclass_transform, get_args, get_origin


class _NullIsNaN:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(lambda v: math.nan if v is None else v, handler(source))


Number = Annotated[float, _NullIsNaN()]
OptionalNumber = Annotated[float | None, _NullIsNaN()]
RowName = int | str  # a row's number in its file, or its label in a frame


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass whose fields are given by keyword."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The fields as the JSON has them."""
        declared = self.__dataclass_fields__
        return {
            name: _stored(value)
            for name, value in vars(self).items()
            if value is not None or declared[name].default is not None
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.as_dict() == other.as_dict()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


def _stored(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, list):
        return [_stored(item) for item in value]
    if isinstance(value, dict):
        return {key: _stored(item) for key, item in value.items()}
    return value.as_dict() if isinstance(value, Record) else value


class Row(Record):
    """One row of a check's table."""

    name: str


class Measurement(Record):
    """All that one check measured. Its lists of rows are the check's tables, and its other fields the metrics."""

    check: ClassVar[str]
    unprinted: ClassVar[tuple[str, ...]] = ()  # tables that only the JSON shows

    @classmethod
    def table_types(cls) -> dict[str, type[Row]]:
        lists = {each.name: get_args(each.type)[0] for each in fields(cls) if get_origin(each.type) is list}
        return {name: item for name, item in lists.items() if isinstance(item, type) and issubclass(item, Row)}

    def printed_tables(self) -> list[tuple[str, list[Row]]]:
        return [(name, getattr(self, name)) for name in self.table_types() if name not in self.unprinted]


def is_known(number: float | None) -> bool:
    return number is not None and number == number

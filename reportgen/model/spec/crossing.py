"""formulaic's operators that cross terms, made to stop once there are more terms than a model may have.

Its own make every product first, and (a + ... + t)^5 has over three million of them.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from formulaic.parser import DefaultOperatorResolver
from formulaic.parser.types import Operator, OrderedSet, Term

from reportgen.data.limits import MAX_DESIGN_COLUMNS
from reportgen.errors import ReportgenError


class CountingOperators(DefaultOperatorResolver):
    @property
    def operators(self) -> list[Operator]:
        return [_counting(operator) for operator in super().operators]


def _counting(operator: Operator) -> Operator:
    rule = {":": _crossed, "*": _crossed_with_own, "^": _power, "**": _power}.get(operator.symbol)
    if rule is None:
        return operator
    precedence, associativity = operator.precedence, operator.associativity
    return Operator(operator.symbol, arity=2, precedence=precedence, associativity=associativity, to_terms=rule)


def _crossed(left: OrderedSet, right: OrderedSet) -> OrderedSet:
    return _counted(_products(left, right))


def _crossed_with_own(left: OrderedSet, right: OrderedSet) -> OrderedSet:
    return _counted(chain(left, right, _products(left, right)))


def _power(terms: OrderedSet, exponent: OrderedSet) -> OrderedSet:
    typed = "+".join(map(str, exponent))
    if not typed.isdecimal() or int(typed) < 1:
        raise SyntaxError(typed)
    crossed = terms
    for _ in range(int(typed) - 1):
        before, crossed = crossed, _crossed(crossed, terms)
        if list(crossed) == list(before):
            break
    return crossed


def _products(left: OrderedSet, right: OrderedSet) -> Iterator[Term]:
    return (a * b for a in left for b in right)


def _counted(terms: Iterable[Term]) -> OrderedSet:
    distinct: dict[Term, None] = {}
    for term in terms:
        distinct[term] = None
        if len(distinct) > MAX_DESIGN_COLUMNS:
            raise ReportgenError("formula-too-many-terms", most=MAX_DESIGN_COLUMNS)
    return OrderedSet(distinct)

"""Objects made of numbers and arrays, which Python and compiled code share.

Compiled code sees such an object as one address, so passing it costs nothing, however many
tables it has. At that address lies a row of 8-byte words: each number, and each table's address
and shape. Python may replace a table only while no compiled function is running.
"""

import inspect
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox
from numpy.typing import DTypeLike

from icnsim.compiled.columns import Columns
from icnsim.compiled.jit import SCALARS, address_of, compiled
from icnsim.compiled.linking import fact, invariant
from icnsim.compiled.plain import UNCOMPILED, PlainTable
from icnsim.compiled.rows import Rows

type Record = Any  # One row of a table, whose columns read as attributes in compiled code.
# What the engine sets before a run and reads as a fact: a number, a length, or some columns.
type Fixed = bool | tuple[str, ...]
WORD = ir.IntType(64)


def record(**columns: DTypeLike) -> np.dtype:
    """The type of a table's rows."""
    return np.dtype(list(columns.items()), align=True)


class Field:
    """Where an attribute lies among its object's words, and what compiled code sees there."""

    name: str
    width = 1
    fixed: Fixed = False
    numba_type: Any

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def words(self, owner: Tables) -> np.ndarray:
        start = owner.offsets[self.name]
        return owner.words[start : start + self.width]

    def load(self, context: Any, builder: Any, word: Any) -> Any:
        value = context.unpack_value(builder, self.numba_type, self.cast(context, builder, word))
        return fact(builder, self.name, value) if self.fixed else value

    def cast(self, context: Any, builder: Any, word: Any) -> Any:
        return builder.bitcast(word, context.get_data_type(self.numba_type).as_pointer())


class Number(Field):
    def __init__(self, kind: type, fixed: bool) -> None:
        self.kind, self.numba_type, self.fixed = kind, SCALARS[kind], fixed

    def __get__(self, owner: Tables, _: type) -> Any:
        return self if owner is None else owner._cells[self][0]

    def __set__(self, owner: Tables, value: Any) -> None:
        owner._cells[self][0] = self.kind(value)


class Part(Field):
    def __init__(self, kind: type[Tables]) -> None:
        self.numba_type = kind.numba_type()

    def load(self, context: Any, builder: Any, word: Any) -> Any:
        return invariant(builder, word)

    def __set__(self, owner: Tables, value: Tables) -> None:
        vars(owner)[self.name] = value
        self.words(owner)[0] = value.address


class Block(NamedTuple):
    """Tables whose rows `resize` lays side by side."""

    name: str
    row_bytes: int = 0  # Where it is not fixed, compiled code reads it from a table's last word.


ENTRY_BLOCK = Block("entry")


class Table(Field):
    def __init__(
        self, dtype: DTypeLike, ndim: int, per: str | None, block: Block | None, fixed: Fixed
    ) -> None:
        self.dtype, self.ndim, self.per, self.block = np.dtype(dtype), ndim, per, block
        self.width = 1 + ndim + bool(block and not block.row_bytes)
        row, self.fixed = numba.from_dtype(self.dtype), fixed
        if isinstance(fixed, tuple):
            row = Columns(row, fixed)
        self.numba_type = Rows(row, ndim, "A" if block else "C")

    def __set__(self, owner: Tables, value: Any) -> None:
        array = np.asarray(value, self.dtype, None if self.block else "C")
        if array.ndim != self.ndim:
            name = f"{type(owner).__name__}.{self.name}"
            raise ValueError(f"{name} is declared with ndim={self.ndim}, and is given {array.ndim}")
        vars(owner)[self.name] = array.view(PlainTable) if UNCOMPILED else array
        self.words(owner)[:] = (array.ctypes.data, *array.shape, *array.strides)[: self.width]

    def load(self, context: Any, builder: Any, word: Any) -> Any:
        words = [invariant(builder, builder.gep(word, [WORD(i)])) for i in range(self.width)]
        if self.fixed is True:
            words[1] = fact(builder, self.name, words[1])
        if self.block and not self.block.row_bytes:
            words[-1] = fact(builder, self.block.name, words[-1])
        address, *shape = words[: 1 + self.ndim]
        itemsize = WORD(self.dtype.itemsize)
        strides = words[1 + self.ndim :] or [WORD(self.block.row_bytes) if self.block else itemsize]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(self.numba_type)(context, builder)
        data = builder.inttoptr(address, array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
        )
        return array._getvalue()


def number[T](kind: type[T], fixed: bool = False) -> T:
    """Declare an `int`, `float` or `bool` attribute, which starts at zero."""
    return Number(kind, fixed)  # type: ignore[return-value]


def part[T](kind: type[T]) -> T:
    """Declare an attribute that holds another `Tables` object."""
    return Part(kind)  # type: ignore[arg-type,return-value]


def table(
    dtype: DTypeLike,
    ndim: int = 1,
    per: str | None = None,
    block: Block | None = None,
    fixed: Fixed = False,
) -> Any:
    """Declare an array attribute. `resize` gives it a zeroed row for each thing that it is `per`.

    Tables of one dimension may share a `block`, as all such tables per entry do.
    """
    return Table(dtype, ndim, per, ENTRY_BLOCK if (per, ndim) == ("entry", 1) else block, fixed)


def header(dtype: DTypeLike, fixed: bool = False) -> Any:
    """Declare a number that packets carry, from 0: an array with an item for each packet."""
    return Table(np.float64 if np.dtype(dtype).kind == "f" else np.int64, 1, "header", None, fixed)


class Tables:
    """Base of classes whose fields, and whose methods, compiled code can use."""

    fields: ClassVar[dict[str, Field]]
    offsets: ClassVar[dict[str, int]]

    def __init_subclass__(cls) -> None:
        cls.fields = dict(inspect.getmembers(cls, lambda member: isinstance(member, Field)))
        ends = np.cumsum([0, *(field.width for field in cls.fields.values())]).tolist()
        cls.offsets = dict(zip(cls.fields, ends, strict=False))
        for name, _ in inspect.getmembers(cls, inspect.isfunction):
            _lower_method(name)

    def __init__(self) -> None:
        self.words = np.zeros(sum(field.width for field in self.fields.values()), np.int64)
        self.address = self.words.ctypes.data
        self._cells: dict[Number, Any] = {}  # Python reads a memoryview faster than an array.
        self._rooms: dict[str, tuple[np.ndarray, np.ndarray]] = {}  # For `resize`.
        self._hooks: dict[str, Any] = {}
        for name, field in self.fields.items():
            if isinstance(field, Number):
                self._cells[field] = field.words(self).view(field.kind).data
            elif isinstance(field, Table):
                setattr(self, name, np.zeros((0,) * field.ndim, field.dtype))

    @classmethod
    def numba_type(cls) -> Any:
        return TablesType(cls)

    def hook(self, name: str) -> int:
        """A method as a number, which `ask` and `tell` call while this object lives."""
        if UNCOMPILED:
            return id(self._hooks.setdefault(name, getattr(self, name)))
        if name not in self._hooks:
            method = address_of(getattr(type(self), name), type(self))
            self._hooks[name] = np.array([method, self.address])
        return self._hooks[name].ctypes.data

    def hooked(self) -> list[str]:
        """The methods that have been made hooks."""
        return list(self._hooks)

    def tables_per(self, *things: str) -> list[Table]:
        return [f for f in self.fields.values() if isinstance(f, Table) and f.per in things]


# The rest teaches Numba about `Tables`, through its low-level extension API.


class TablesType(types.Type):
    def __init__(self, owner: type[Tables]) -> None:
        self.owner = owner
        super().__init__(f"{owner.__module__}.{owner.__qualname__}")

    @property
    def key(self) -> type[Tables]:
        return self.owner

    def method(self, name: str) -> Any:
        return types.Dispatcher(compiled(getattr(self.owner, name)))

    def word(self, builder: Any, address: Any, name: str) -> Any:
        words = builder.inttoptr(address, WORD.as_pointer())
        return builder.gep(words, [WORD(self.owner.offsets[name])])


@register_model(TablesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: TablesType) -> None:
        super().__init__(manager, kind, WORD)


@unbox(TablesType)
def _unbox(kind: TablesType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "address")
    value = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return NativeValue(value, is_error=cgutils.is_not_null(c.builder, c.pyapi.err_occurred()))


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = TablesType

    def generic_resolve(self, kind: TablesType, name: str) -> Any:
        if name in kind.owner.fields:
            return kind.owner.fields[name].numba_type
        if not inspect.isfunction(getattr(kind.owner, name, None)):
            return None

        class Method(templates.AbstractTemplate):
            key = (TablesType, name)

            def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
                return kind.method(name).get_call_type(self.context, (kind, *args), kws).as_method()

        return types.BoundFunction(Method, kind)


@cache
def _lower_method(name: str) -> None:
    @lower_builtin((TablesType, name), TablesType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.get_function(signature.args[0].method(name), signature)
        context.add_linking_libs(getattr(function, "libs", ()))
        return function(builder, args)


@imputils.lower_getattr_generic(TablesType)
def _get(context: Any, builder: Any, kind: TablesType, address: Any, name: str) -> Any:
    return kind.owner.fields[name].load(context, builder, kind.word(builder, address, name))


@imputils.lower_setattr_generic(TablesType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    field = kind.owner.fields[name]
    if not isinstance(field, Number):
        raise numba.TypingError(f"compiled code cannot replace {name!r}, only change its items")
    value = context.cast(builder, args[1], given, field.numba_type)
    word = field.cast(context, builder, kind.word(builder, args[0], name))
    context.pack_value(builder, field.numba_type, value, word)

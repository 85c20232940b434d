"""From LLVM's code for each function to machine code for an entry point.

Numba would optimise each function, and make machine code of it, again at every level of the calls
above it. Here that is done once, at the top.

Until then some values are open: `fact` passes them through a function that can be replaced. An
entry point has each return the value as it is, or else a constant that is known to equal it. So the
same code is linked again for the facts of one run, without Numba's compiling it again.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

OPEN = "fact."
type Facts = Mapping[str, int | CompileResult]  # A compiled function stands for its address.


def fact(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    function = cgutils.get_or_insert_function(builder.module, kind, OPEN + name)
    if function.is_declaration:
        function.linkage = "linkonce"  # LLVM does not look into a body that may be replaced.
        function.attributes.update(("readnone", "nounwind", "willreturn", "speculatable"))
        ir.IRBuilder(function.append_basic_block()).ret(function.args[0])
    return builder.call(function, [value])


def invariant(builder: Any, at: Any) -> Any:
    """Read what only Python changes. Or LLVM would read it again after every store."""
    loaded = builder.load(at)
    loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


class _Piece(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """Without machine code there is nowhere to put an environment, which `print` would need."""
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    facts: Facts
    exported: set[str]

    def finalize(self) -> None:
        self.exported = {f.name for f in self.get_defined_functions() if not _is_open(f)}
        super().finalize()

    def _optimize_final_module(self) -> None:
        module = self._final_module
        self._hide_the_rest()
        self._shared_module = module.clone()  # What others link, and Numba's cache keeps for them.
        for name in self.exported:
            self._shared_module.get_function(name).linkage = "linkonce_odr"
        while unsettled := [function for function in module.functions if _is_open(function)]:
            self._settle(unsettled)
        self._hide_the_rest()
        super()._optimize_final_module()

    def _hide_the_rest(self) -> None:
        """Under other facts, or from another process, a name may stand for other code.

        Internal linkage will not do: LLVM's loader finds even those by name.
        """
        for function in self.get_defined_functions():
            if function.name not in self.exported and not _is_open(function):
                function.linkage = "private"

    def _settle(self, unsettled: list[Any]) -> None:
        bodies, callees = [], {}
        for function in unsettled:
            known = self.facts.get(function.name.removeprefix(OPEN))
            kind = next(function.arguments).type
            if isinstance(known, CompileResult):
                callees[known.fndesc.llvm_func_name] = known.library
                result = f'ptrtoint (ptr @"{known.fndesc.llvm_func_name}" to i64)'
            else:
                result = "%value" if known is None else f"{known}{'.0' * (str(kind) == 'double')}"
            head = f'define {kind} @"{function.name}"({kind} %value) alwaysinline'
            bodies.append(f"{head} {{ ret {kind} {result} }}")
        lines = [*bodies, *(f'declare void @"{name}"()' for name in callees)]
        self._final_module.link_in(binding.parse_assembly("\n".join(lines)))
        for library in callees.values():
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        for name in callees:
            self._final_module.get_function(name).add_function_attribute("alwaysinline")


def _is_open(function: Any) -> bool:
    return function.name.startswith(OPEN) and function.linkage == binding.Linkage.linkonce_any


def pipeline(facts: Facts | None) -> type:
    """For a function with machine code of its own, or with None for a piece of others."""

    class Linking(Compiler):
        def compile_extra(self, function: Any) -> CompileResult:
            kind = _Piece if facts is None else _Whole
            self.state.library = library = kind(
                self.state.targetctx.codegen(), function.__qualname__
            )
            library.facts = facts
            library.enable_object_caching()
            return super().compile_extra(function)

    return Linking

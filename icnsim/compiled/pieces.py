"""Functions that only compiled code calls stay as LLVM's code until an entry point takes them in.

Numba would optimise each, and make machine code of it, again at every level of the calls above it.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Piece(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """Without machine code there is nowhere to put an environment, which `print` would need."""
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class PieceCompiler(Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _Piece(self.state.targetctx.codegen(), "piece")

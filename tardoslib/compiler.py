"""Numba's compiler, less the work that it repeats, which is much of the wait for a machine's first trace.

Numba optimises every function and turns it into machine code, down to each ``np.empty`` and ``max``, and then
does both again within each caller. Here only a kernel that Python can call is given that treatment. Numba
also works out the type of every ``+`` and ``[]`` afresh in each pass. Here the answers are kept.
"""

import gc
from functools import cache
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack
from numba.core.types.functions import BaseFunction

from .progress import working

_WRAPPER, _OURS = "_ZN7cpython", f"_ZN{len(__package__)}{__package__}"  # how compiled functions' names begin
# Steps for what no kernel has: closures, `with`, literals to unroll, and array expressions to fuse.
_IDLE_STEPS = {
    "with_lifting",
    "inline_closure_likes",
    "make_function_op_code_to_jit_function",
    "inline_inlinables",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "nopython_rewrites",
}
_FUNCTION: Any = BaseFunction
_resolve = _FUNCTION.get_call_type


class _Library(JITCodeLibrary):
    """The code of one function, with that of its callees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in _defined(module):
            if function.name.startswith(_OURS):
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        defined = _defined(self._final_module)
        if wrappers := [function for function in defined if function.name.startswith(_WRAPPER)]:
            for attribute in "noinline", "optnone":  # it only unpacks arguments, at great length
                wrappers[0].add_function_attribute(attribute)
            super()._optimize_final_module()  # type: ignore[no-untyped-call]
            return
        for function in defined:
            function.linkage = "linkonce_odr"  # callers link it in, and drop what they do not use
            if function.name.startswith(_OURS):
                function.add_function_attribute("noinline")  # or its loops are optimised at every call
        self._shared_module = self._final_module.clone()
        for function in defined:
            function.linkage = "available_externally"  # no machine code is made


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


@cache
def _operator_type(function: Any, context: Any, *arguments: Any) -> Any:
    return _resolve(function, context, arguments, {})


def _call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    if not keywords and getattr(function.typing_key, "__module__", None) in ("_operator", "builtins"):
        return _operator_type(function, context, *arguments)
    return _resolve(function, context, arguments, keywords)


class LeanCompiler(Compiler):
    """What ``kernel`` and ``subroutine`` compile with. Other users of Numba are not affected."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()  # type: ignore[no-untyped-call]
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _IDLE_STEPS]
        pipeline.finalize()
        # Callees are compiled once for each set of their caller's options, so make all callers look alike.
        ConfigStack().top().no_cpython_wrapper = True
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        codegen, collecting = self.state.targetctx.codegen(), gc.isenabled()
        usual = codegen._library_class, _FUNCTION.get_call_type
        codegen._library_class, _FUNCTION.get_call_type = _Library, _call_type
        gc.disable()  # the compiler's many objects would be searched for garbage again and again
        try:
            with working("Compiling, once on this machine", patience=0):
                return super().compile_extra(function)  # type: ignore[no-untyped-call]
        finally:
            codegen._library_class, _FUNCTION.get_call_type = usual
            if collecting:
                gc.collect(0)  # once, while they are still in the cache
            if not gc.get_freeze_count():  # this passes the rest straight to the oldest generation
                gc.freeze()
                gc.unfreeze()
            if collecting:
                gc.enable()

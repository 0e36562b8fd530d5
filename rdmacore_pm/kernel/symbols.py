"""File-local variables, and what an address is called. The same with DWARF and with BTF."""

from contextlib import suppress

from drgn import MainModule, Object, Program, Symbol, SymbolKind
from msgspec import Struct

from rdmacore_pm.kernel.reading import is_kernel_address
from rdmacore_pm.model.base import kernel_address
from rdmacore_pm.model.objects import Code
from rdmacore_pm.model.roles import plain_name

BUILT_IN = "vmlinux"


class Variable(Struct, frozen=True):
    """A global whose name may repeat. It lives in the same module as the function ``beside``."""

    name: str
    type: str
    file: str
    beside: str
    #: What older kernels have instead.
    formerly: "Variable | None" = None

    def current(self, prog: Program) -> "Variable":
        """Return the form that this kernel has."""
        is_former = self.formerly is not None and prog.symbols(self.formerly.name)
        return self.formerly if self.formerly and is_former else self

    def find(self, prog: Program) -> Object | None:
        """Return None when its subsystem is not loaded."""
        anchors = prog.symbols(self.beside)
        if not anchors:
            return None
        home = module_at(prog, anchors[0].address)
        symbols = [s for s in prog.symbols(self.name) if module_at(prog, s.address) == home]
        if len(symbols) == 1:
            with suppress(LookupError):
                return Object(prog, prog.type(self.type), address=symbols[0].address)
        # Only DWARF knows which file a variable is in, and what type it had before ours existed.
        return prog.variable(self.name, self.file)

    def get(self, prog: Program) -> Object:
        variable = self.find(prog)
        if variable is None:
            raise LookupError(f"there is no {self.name}")
        return variable

    @property
    def expression(self) -> str:
        return f'prog.variable("{self.name}", "{self.file}")'


def addresses_of(prog: Program, *names: str) -> set[int]:
    return {symbol.address for name in names for symbol in prog.symbols(name)}


def module_at(prog: Program, address: int) -> str | None:
    try:
        module = prog.module(address)
    except LookupError:
        return None
    return BUILT_IN if isinstance(module, MainModule) else str(module.name)


def symbol_at(prog: Program, address: int) -> Symbol | None:
    if module_at(prog, address) is None:
        return None
    try:
        return prog.symbol(address)
    except LookupError:
        return None


def code_at(prog: Program, address: int) -> Code:
    """Describe a function pointer.

    It dangles if it is in no module, or if another module has since been loaded over it.
    """
    if not address:
        return Code()
    if not is_kernel_address(address):
        raise ValueError("a function pointer holds no kernel address")
    module, symbol = module_at(prog, address), symbol_at(prog, address)
    misplaced = symbol and (symbol.address != address or symbol.kind == SymbolKind.OBJECT)
    if module is None or misplaced:
        return Code(address=kernel_address(address), dangling=True)
    function = plain_name(symbol.name) if symbol else None
    return Code(function=function, module=module, address=kernel_address(address))
